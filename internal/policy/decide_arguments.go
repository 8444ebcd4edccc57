package policy

import (
	"errors"
	"strings"

	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/policy/expr"
)

// The Rule of a call whose arguments do not fit the policy's schemas, or the tool's own.
const (
	RuleArguments         = "arguments"
	RuleValidateArguments = "validate_arguments"
)

const reasonArgumentsOmitted = "The arguments cannot be checked: a part of them was not kept."

// checkArguments returns the denial of a call whose arguments do not fit a schema, or else the decider. A rule that
// denies the call outright stands, since other arguments would not help the agent.
func (e *evaluation) checkArguments(decider *Rule) *Rule {
	p := e.policy
	if e.assume != nil || decider.Action == Hide || decider.Action == Deny && !decider.failed {
		return decider
	}
	var input *argschema.Schema
	if p.ValidatesArguments {
		input = e.call.Tool.Input.Schema()
	}
	if p.arguments == nil && input == nil {
		return decider
	}
	args := argschema.Read(e.call.Arguments, e.call.Omitted)
	for _, check := range []struct {
		rule   string
		schema *argschema.Schema
	}{{RuleArguments, p.arguments}, {RuleValidateArguments, input}} {
		if check.schema == nil {
			continue
		}
		switch err := check.schema.Check(args); {
		case err == nil:
		case !errors.Is(err, expr.ErrOmitted):
			text := err.Error()
			return e.matched(denial(check.rule, strings.ToUpper(text[:1])+text[1:]+"."))
		case decider.Action != Deny:
			decider = denial(check.rule, reasonArgumentsOmitted)
			decider.undecidable = true
			e.trace(decider, Failed)
		}
	}
	return decider
}
