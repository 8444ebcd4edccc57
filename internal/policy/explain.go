package policy

// Result is what came of trying one rule.
type Result string

// The results of a step.
const (
	OtherAgent   Result = "other_agent"   // its agents do not include the caller
	OtherPerson  Result = "other_person"  // its people do not include the person, or there is none
	OtherGroup   Result = "other_group"   // the person is in none of its groups, or there is none
	OtherServer  Result = "other_server"  // its servers do not include the one called
	NotCarried   Result = "not_carried"   // the caller lacks a label under the flow's after
	Excused      Result = "excused"       // the caller has every label under the flow's unless
	NotTraced    Result = "not_traced"    // the arguments hold no address from untrusted text
	NothingFound Result = "nothing_found" // the arguments hold nothing that it looks for
	NotMet       Result = "not_met"       // its condition is false
	Failed       Result = "failed"        // its condition or a cost cannot be evaluated, which denies the call
	Limited      Result = "limited"       // it adds its limits and passes the decision on
	Matched      Result = "matched"       // it gives an action; of tied globs, several may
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
	e := evaluation{policy: p, call: call, traced: true}
	decision := e.decide()
	return Explanation{Decision: decision, Steps: e.steps}
}

func (e *evaluation) trace(r *Rule, result Result) {
	if !e.traced {
		return
	}
	step := Step{Rule: e.policy.qualify(r.Name), When: r.When, Result: result}
	if r.Decides && (result == Matched || result == Failed) {
		step.Action, step.Reason = r.Action, r.reason
	}
	e.steps = append(e.steps, step)
}
