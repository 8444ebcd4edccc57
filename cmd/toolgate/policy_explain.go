package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/textdiff"
)

type policyExplainCommand struct {
	remotePolicy
	Agent     string `help:"The agent that calls."                                 placeholder:"NAME"  required:""`
	Person    string `help:"The member behind the agent. Their groups are looked up." placeholder:"EMAIL"`
	Tool      string `help:"The tool that it calls."                               placeholder:"NAME"  required:""`
	Arguments string `help:"The call's arguments."                                 placeholder:"JSON"  default:"{}"`
}

func (c *policyExplainCommand) Run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	arguments := jsontext.Value(c.Arguments)
	if !arguments.IsValid() {
		return errors.New(`--arguments must be a JSON object, such as '{"vmid": 100}'`)
	}
	call, err := json.Marshal(policies.TrialCall{Agent: c.Agent, Person: c.Person, Tool: c.Tool, Arguments: arguments})
	if err != nil {
		return err
	}
	e, err := decodeReply[policies.Explanation](c.send(ctx, http.MethodPost, "/explain", jsonBody(call), 0))
	if err != nil {
		return err
	}
	say := func(format string, args ...any) {
		fmt.Println(textdiff.Reveal(strings.TrimSpace(fmt.Sprintf(format, args...))))
	}
	say("%s by %s. %s", e.Action, e.Rule, e.Reason)
	if len(e.Groups) > 0 {
		say("groups: %s", strings.Join(e.Groups, ", "))
	}
	for _, step := range e.Steps {
		say("tried %s: %s", step.Rule, step.Result)
	}
	for _, limit := range e.Limits {
		say("takes %s from %s", limit.Cost, limit.Limit)
	}
	if e.Shadow {
		say("Shadow mode would forward it all the same.")
	}
	if e.Obstacle != "" {
		say("It would not get this far. %s", e.Obstacle)
	}
	return nil
}
