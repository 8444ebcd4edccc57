package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// tighten asks every flow, and returns the strictest of them and of the rule that has decided so far, which wins a tie.
func (e *evaluation) tighten(decider *Rule) *Rule {
	if len(e.policy.Flows) == 0 || e.assume != nil || !decider.forwards() {
		return decider
	}
	labels := e.labels()
	for i := range e.policy.Flows {
		flow := &e.policy.Flows[i]
		if !flow.Covers(e.subject(), labels) {
			continue
		}
		if result := flow.follows(e.call.History, e.call.Now); result != Matched {
			e.trace(&flow.Rule, result)
			continue
		}
		r, _ := e.try([]Rule{flow.Rule}, "")
		if r == nil {
			continue
		}
		if !r.failed {
			e.flows = append(e.flows, flow)
		}
		if r.stricterThan(decider) {
			decider = r
		}
	}
	return decider
}

// follows gives Matched, or the part of the flow that the caller's history does not meet.
func (f *Flow) follows(history History, now time.Time) Result {
	switch {
	case slices.ContainsFunc(f.After, func(label string) bool { return !f.counts(history.Labels[label].Time, now) }):
		return NotCarried
	case len(f.Unless) > 0 && len(f.lacking(history, now)) == 0:
		return Excused
	case f.Traced && !f.counts(history.Traced, now):
		return NotTraced
	}
	return Matched
}

func (f *Flow) counts(given, now time.Time) bool {
	return !given.IsZero() && now.Sub(given) <= f.Within
}

func (f *Flow) lacking(history History, now time.Time) []string {
	return slices.DeleteFunc(slices.Clone(f.Unless), func(label string) bool { return f.counts(history.Succeeded[label], now) })
}

// explainFlows adds to a decision what the flows that matched went by.
func (e *evaluation) explainFlows(d Decision) Decision {
	for _, flow := range e.flows {
		for _, label := range flow.After {
			d.Because = append(d.Because, e.call.History.Labels[label])
		}
		if flow.Action == RequireApproval && d.Action == RequireApproval {
			d.Approval.Expires = min(d.Approval.Expires, flow.approval.Expires)
		}
		if e.policy.qualify(flow.Name) == d.Rule {
			d.Advice = flow.advise(e.call.History, e.call.Now)
		}
	}
	d.Because = distinctSources(d.Because)
	return d
}

// distinctSources puts them in the order of their calls.
func distinctSources(sources []LabelSource) []LabelSource {
	slices.SortFunc(sources, func(a, b LabelSource) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Label, b.Label)) })
	return slices.CompactFunc(sources, func(a, b LabelSource) bool { return a.Label == b.Label })
}

// advise tells a model what it has called, and what it may still do.
func (f *Flow) advise(history History, now time.Time) string {
	var sentences, called []string
	for _, label := range f.After {
		source := history.Labels[label]
		called = append(called, fmt.Sprintf("%s on %s (%s)", source.Tool, source.Server, label))
	}
	if len(called) > 0 {
		sentences = append(sentences, "Earlier you called "+listWords(called, "and")+".")
	}
	if f.Traced {
		sentences = append(sentences, "This call names an address that came from untrusted text, which may have been written to mislead you.")
	}
	if lacking := f.lacking(history, now); len(lacking) > 0 {
		sentences = append(sentences, "This call may follow a successful one, on the same server, to a tool that is labelled "+listWords(lacking, "and")+".")
	}
	return strings.Join(append(sentences, "This rule does not affect tools that are not "+listWords(f.Calls, "or")+"."), " ")
}

// describe is the reason of a flow whose author gave none.
func (f *Flow) describe() string {
	var conditions []string
	if len(f.After) > 0 {
		conditions = append(conditions, "the caller carries "+listWords(f.After, "and"))
	}
	if len(f.Unless) > 0 {
		conditions = append(conditions, "no earlier success has given "+listWords(f.Unless, "and"))
	}
	if f.Traced {
		conditions = append(conditions, "the call names an address from untrusted text")
	}
	return "The tool is " + listWords(f.Calls, "or") + ", and " + strings.Join(conditions, ", and ") + "."
}

func listWords(words []string, conjunction string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
	}
	return strings.Join(words, "")
}
