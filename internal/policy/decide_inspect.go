package policy

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/inspect"
	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/wire"
)

// inspectArguments returns the strictest of the rule that has decided so far, which wins a tie, and of those under inspect that find something.
func (e *evaluation) inspectArguments(decider *Rule) *Rule {
	if e.assume != nil || !decider.forwards() {
		return decider
	}
	for i := range e.policy.Inspect {
		r := &e.policy.Inspect[i]
		if !r.InArguments || !r.stricterThan(decider) || !e.inspects(r) {
			continue
		}
		matched := r.Rule
		switch kinds, err := e.findInArguments(r.Find); {
		case len(kinds) > 0:
			matched.reason = r.explain("its arguments", kinds)
			decider = e.matched(&matched)
		case err != nil:
			decider = unevaluable(r.Name, "arguments' inspection", err)
			e.trace(decider, Failed)
		default:
			e.trace(&matched, NothingFound)
		}
	}
	return decider
}

// findInArguments takes the mark in a recorded call for the match that it replaced. A read's URI or name counts as an argument.
func (e *evaluation) findInArguments(detectors []inspect.Detector) (kinds []string, _ error) {
	values := []jsontext.Value{}
	if len(e.call.Arguments) > 0 {
		values = append(values, e.call.Arguments)
	}
	if e.read != "" {
		values = append(values, wire.Quote(e.call.Tool.Name))
	}
	checks := make([]inspect.Check, len(detectors))
	for i, detector := range detectors {
		checks[i].Detector = detector
	}
	scanned, err := inspect.Scan(wire.Array(values), checks, nil)
	if err != nil {
		return nil, err
	}
	for i, detector := range detectors {
		if mark := inspect.Mark(detector.Kind()); e.call.Omitted.Marked(mark) && bytes.Contains(e.call.Arguments, []byte(mark)) {
			scanned.Counts[i]++
		}
	}
	if e.call.Omitted.Any() {
		err = expr.ErrOmitted
	}
	return kindsFound(detectors, checks, scanned.Counts), err
}
