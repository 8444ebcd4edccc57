package policy

// Result is what came of trying one rule.
type Result string

// The results of a step.
const (
	OtherAgent Result = "other_agent" // its agents do not include the caller
	NotMet     Result = "not_met"     // its condition is false
	Failed     Result = "failed"      // its condition or a cost cannot be evaluated, which denies the call
	Limited    Result = "limited"     // it adds its limits and passes the decision on
	Matched    Result = "matched"     // it gives an action; of tied globs, several may
)

// Step is one rule that a call was held against.
type Step struct {
	Rule   string
	When   string // the rule's condition, if it has one
	Result Result
	// Action and Reason are set under Matched and Failed.
	Action Action
	Reason string
}

// Explanation is a decision and how it came about.
type Explanation struct {
	Decision
	Steps []Step // in the order tried
}

// Explain is Decide, with each rule that it tried.
func (p *Policy) Explain(call Call) Explanation {
	w := walk{policy: p, call: call, traced: true}
	decision := w.decide()
	return Explanation{Decision: decision, Steps: w.steps}
}

func (w *walk) trace(r *rule, result Result) {
	if !w.traced {
		return
	}
	step := Step{Rule: r.name, When: r.when, Result: result}
	if r.decides && (result == Matched || result == Failed) {
		step.Action, step.Reason = r.action, r.reason
	}
	w.steps = append(w.steps, step)
}
