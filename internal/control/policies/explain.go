package policies

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/store"
)

// TrialCall is a call to explain.
type TrialCall struct {
	Agent     string         `json:"agent" doc:"Its name; it need not exist yet"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Time      time.Time      `json:"time,omitzero" doc:"What conditions read as now; the present if left out"`
	Source    string         `json:"source,omitzero" doc:"A draft to ask, in place of the policy in force"`
}

// Explanation is what a policy decides for a call, and how.
type Explanation struct {
	Action string `json:"action" enum:"allow,require_approval,deny,hide"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Shadow bool   `json:"shadow" doc:"Shadow mode would forward the call whatever the action and limits"`
	// Version is zero for a draft.
	Version  int              `json:"version,omitzero" doc:"Of the policy that was asked; absent for a draft"`
	Limits   []ExplainedLimit `json:"limits" doc:"Those that the call would be charged; whether they have room is not looked up"`
	Steps    []ExplainedStep  `json:"steps" doc:"Each rule that was tried, in order"`
	Obstacle string           `json:"obstacle,omitzero" doc:"What would stop the call before the policy is asked"`
}

// ExplainedLimit is a limit, and what one call takes from it.
type ExplainedLimit struct {
	Rule  string `json:"rule"`
	Limit string `json:"limit" example:"10 calls per minute per session"`
	Cost  string `json:"cost" doc:"A decimal number"`
}

// ExplainedStep is a policy.Step as people see it.
type ExplainedStep struct {
	Rule   string        `json:"rule"`
	When   string        `json:"when,omitzero"`
	Result policy.Result `json:"result" enum:"other_agent,not_met,failed,limited,matched"`
	Action string        `json:"action,omitzero" doc:"Under matched and failed"`
	Reason string        `json:"reason,omitzero"`
}

// Explain asks a policy about a call. It forwards, counts and records nothing.
func (s *Service) Explain(ctx context.Context, a control.Actor, slug string, call TrialCall) (out Explanation, _ error) {
	now, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (now baseline, err error) {
		if now, err = loadHistoricBaseline(ctx, t, slug); err == nil {
			out.Obstacle, err = obstacle(ctx, t, slug, call.Agent)
		}
		return now, err
	})
	if err != nil {
		return out, err
	}
	if err := call.check(); err != nil {
		return out, err
	}
	rules := now.rules.Policy
	if call.Source == "" {
		out.Version = now.Version
	} else if rules, err = policy.Parse([]byte(call.Source)); err != nil {
		return out, refusePolicy(msgBadDraft, err)
	}

	e := now.known.Explain(rules, policy.Call{
		Agent: call.Agent, Tool: now.known.Tool(call.Tool), Arguments: call.Arguments, Now: cmp.Or(call.Time, time.Now()),
	})
	out.Action, out.Rule, out.Reason, out.Shadow = e.Action.String(), e.Rule, e.Reason, e.Shadow
	for _, l := range e.Limits {
		cost := strconv.FormatInt(l.Cost, 10)
		if l.Measure != "" {
			cost = policy.FormatAmount(l.Cost)
		}
		out.Limits = append(out.Limits, ExplainedLimit{Rule: l.Rule, Limit: l.String(), Cost: cost})
	}
	for _, step := range e.Steps {
		shown := ExplainedStep{Rule: step.Rule, When: step.When, Result: step.Result, Reason: step.Reason}
		if step.Result == policy.Matched || step.Result == policy.Failed {
			shown.Action = step.Action.String()
		}
		out.Steps = append(out.Steps, shown)
	}
	return out, nil
}

const msgBadDraft = "The draft has mistakes"

// check refuses what a worker's parser would.
func (c TrialCall) check() error {
	switch kind := c.Arguments.Kind(); {
	case c.Agent == "" || !control.Printable(c.Agent):
		return control.Invalid("agent", "must be an agent's name")
	case !wire.ValidName(c.Tool):
		return control.Invalid("tool", "must be 1 to %d bytes with no control characters", wire.MaxNameLength)
	case len(c.Arguments) == 0:
		return nil
	case kind != '{' && kind != 'n':
		return control.Invalid("arguments", "must be a JSON object")
	}
	if err := wire.CheckUnambiguous(c.Arguments); err != nil {
		return control.Invalid("arguments", "would be refused before any rule is asked: %.200v", err)
	}
	return nil
}

// loadHistoricBaseline is loadBaseline with the tools that a worker knows, which include those that are gone.
func loadHistoricBaseline(ctx context.Context, t store.Tenant, slug string) (baseline, error) {
	now, err := loadBaseline(ctx, t, slug)
	if err != nil {
		return now, err
	}
	tools, err := t.Tools().EverSeen(ctx, now.ServerID)
	now.known = knownTools(tools)
	return now, err
}

func obstacle(ctx context.Context, t store.Tenant, slug, agentName string) (string, error) {
	server, err := t.Servers().Get(ctx, slug)
	if err != nil {
		return "", err
	}
	switch agent, err := t.Agents().Get(ctx, agentName); {
	case errors.Is(err, model.ErrNotFound):
		return "There is no agent of this name.", nil
	case err != nil:
		return "", err
	case agent.ExpiresAt != nil && agent.ExpiresAt.Before(time.Now()):
		return "The agent's key has expired.", nil
	case !slices.Contains(agent.Servers, slug):
		return "The agent is not granted this server.", nil
	case !server.Enabled:
		return "The server is switched off.", nil
	}
	return "", nil
}
