package policy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/wire"
)

// maxCallLimits bounds what one call can ask of the counter store, however many rules match it.
const maxCallLimits = 64

// RuleDefault is the Rule of a call that default decides.
const RuleDefault = "default"

// RuleNameClash is the Rule of a call to a name that two tools share. No policy lifts it.
const RuleNameClash = "name_clash"

// ReasonNotAccepted is the Reason of a call that is stopped only because its tool is new or has changed.
const ReasonNotAccepted = "The tool is new or has changed, and no admin has accepted it yet."

const (
	reasonDefaultLeftOut  = "No rule in this server's policy allows this tool."
	reasonDefaultDeny     = "This server's policy denies it by default."
	reasonDefaultAllow    = "This server's policy allows it by default."
	reasonDefaultApproval = "This server's policy requires approval by default."
	reasonTooManyLimits   = "The policy puts more than 64 rate limits on this call."
)

var (
	hiddenByName   = &Rule{Name: "hide", Decides: true, Action: Hide}
	hiddenByClash  = &Rule{Name: RuleNameClash, Decides: true, Action: Hide, reason: "The server lists two different tools under this name."}
	hiddenByChange = &Rule{Name: "on_change", Decides: true, Action: Hide, reason: ReasonNotAccepted}
	defaultLeftOut = &Rule{Name: RuleDefault, Decides: true, Action: Deny, reason: reasonDefaultLeftOut}
)

// Decide answers a call. It asks hide, on_change, methods, the rules under the exact name, under globs and under the
// category, and the default, in that order, and stops at the first that gives an action. Unless that refuses the call,
// the arguments must then fit their schemas, and the flows and inspection may tighten the answer.
func (p *Policy) Decide(call Call) Decision {
	e := evaluation{policy: p, call: call}
	return e.decide()
}

// DecideAssuming is Decide for a call that is known only by which rules select it. It works out no costs.
func (p *Policy) DecideAssuming(tool Tool, selects func(Selector) bool) Decision {
	e := evaluation{policy: p, call: Call{Tool: tool}, assume: selects}
	return e.decide()
}

// evaluation takes one call through the rules, and gathers the limits of those that select it.
type evaluation struct {
	policy *Policy
	call   Call
	read   string  // the method, unless a tool is called
	flows  []*Flow // that have matched
	limits []Limit
	scope  *expr.Scope // nil until an expression is evaluated

	// assume, if set, says whether a rule selects the call, in place of the call's own facts.
	assume func(Selector) bool

	traced bool
	steps  []Step
}

func (e *evaluation) decide() Decision {
	decider := e.inspectArguments(e.tighten(e.checkArguments(e.decider())))
	if decider.forwards() {
		e.charge(e.policy.Limits, "")
		if refusal := e.price(decider); refusal != nil {
			decider = refusal
			e.trace(refusal, Failed)
		}
	}
	return e.explainFlows(e.policy.decision(decider, e.limits))
}

func (e *evaluation) decider() *Rule {
	p, tool := e.policy, e.call.Tool
	switch method := p.methodRule(wire.MethodToolsCall); {
	case p.HidesByName(tool):
		return e.matched(hiddenByName)
	case tool.Clashes:
		return e.matched(hiddenByClash)
	case p.Hides(tool):
		return e.matched(hiddenByChange)
	case method != nil && method.Action == Deny:
		return e.matched(&method.Rule)
	}
	decider, limiter := e.try(p.Exact[tool.Name], "")
	for i := 0; decider == nil && i < len(p.Globs); i++ {
		decider = e.tryTied(p.Globs[i])
	}
	switch {
	case decider != nil:
	case p.ofOrg && tool.category() == UnknownCategory:
		decider = e.tryAnyCategory()
	default:
		decider = e.tryCategory(tool.category())
	}
	switch fallback := p.DefaultFor(tool); {
	case decider != nil:
		return decider
	case fallback != nil:
		e.charge(fallback.Limits, p.counted(tool, RuleDefault, tool.Severity))
		return e.matched(fallback)
	case p.ofOrg:
		return noOpinion
	case limiter != nil:
		// The one block that a limit lifts is the one that nobody wrote.
		return e.matched(&Rule{Name: limiter.Name, Decides: true, Action: Allow})
	default:
		return e.matched(defaultLeftOut)
	}
}

func (e *evaluation) tryCategory(category string) *Rule {
	decider, _ := e.try(e.policy.Categories[category], e.policy.counted(e.call.Tool, "categories", category))
	return decider
}

func (e *evaluation) matched(r *Rule) *Rule {
	e.trace(r, Matched)
	return r
}

func (r *Rule) forwards() bool { return r.Action == Allow || r.Action == RequireApproval }

// decision takes over limits, which are those that the call has met.
func (p *Policy) decision(r *Rule, limits []Limit) Decision {
	d := Decision{Action: r.Action, Rule: p.qualify(r.Name), Reason: r.reason, Undecidable: r.undecidable, Shadow: p.shadow && r.Action != Hide}
	if r.Action == RequireApproval {
		d.Approval = r.approval
	}
	if r.forwards() {
		d.Limits = p.claim(limits)
	}
	if p.ofOrg && r.Name == RuleDefault {
		d.Reason = strings.Replace(d.Reason, "This server's policy", "The organisation's policy", 1)
	}
	return d
}

// claim marks limits as this policy's, in place.
func (p *Policy) claim(limits []Limit) []Limit {
	for i := range limits {
		l := &limits[i]
		l.Rule, l.Shadow, l.OfOrg = p.qualify(l.Rule), p.shadow, p.ofOrg
	}
	return limits
}

// try goes through one list of rules. It returns the rule that decides, and the first one before it that only added
// limits; either may be nil. The suffix completes the rules' counters.
func (e *evaluation) try(rules []Rule, suffix string) (decider, limiter *Rule) {
	for i := range rules {
		r := &rules[i]
		switch result, err := e.selects(r.Selector); {
		case err != nil:
			refusal := unevaluable(r.Name, "rule's condition", err)
			refusal.When = r.When
			e.trace(refusal, Failed)
			return refusal, nil
		case result != Matched:
			e.trace(r, result)
			continue
		}
		e.charge(r.Limits, suffix)
		if r.Decides {
			return e.matched(r), limiter
		}
		e.trace(r, Limited)
		if limiter == nil {
			limiter = r
		}
	}
	return nil, limiter
}

// selects gives Matched or the part that does not fit, unless the condition cannot be evaluated.
func (e *evaluation) selects(s Selector) (Result, error) {
	holds := true
	var err error
	switch {
	case e.assume != nil:
		holds = e.assume(s)
	case s.Agents != nil && !s.Agents.Match(e.call.Agent):
		return OtherAgent, nil
	case s.People != nil && !e.call.Person.among(s.People):
		return OtherPerson, nil
	case s.Groups != nil && !e.call.Person.inAny(s.Groups):
		return OtherGroup, nil
	case s.Servers != nil && !s.Servers.Match(e.call.Server):
		return OtherServer, nil
	case s.When != "":
		holds, err = e.expressions().Holds(e.policy.Conditions[s.When])
	}
	if !holds {
		return NotMet, err
	}
	return Matched, nil
}

// tryTied asks every one of equally specific globs, so that their order in the file means nothing: the strictest
// wins, and the limits of all of them hold.
func (e *evaluation) tryTied(globs []GlobRules) *Rule {
	var strictest *Rule
	for _, g := range globs {
		if !MatchGlob(g.Pattern, e.call.Tool.Name) {
			continue
		}
		if r, _ := e.try(g.Rules, e.policy.counted(e.call.Tool, "tools", g.Pattern)); r != nil && (strictest == nil || r.stricterThan(strictest)) {
			strictest = r
		}
	}
	return strictest
}

func (r *Rule) stricterThan(other *Rule) bool {
	return r.Action < other.Action || r.Action == other.Action && other.undecidable && !r.undecidable
}

// charge adds limits to the call's. Two limits on one counter would charge it twice, so the lower stands for both.
func (e *evaluation) charge(limits []Limit, suffix string) {
next:
	for _, l := range limits {
		if len(e.limits) > maxCallLimits {
			return
		}
		l.Counter += suffix
		for i := range e.limits {
			if held := &e.limits[i]; held.Counter == l.Counter {
				if l.Max < held.Max {
					*held = l
				}
				continue next
			}
		}
		e.limits = append(e.limits, l)
	}
}

// price sets the cost of each limit that has an expression for it. It returns the denial of a call that cannot be
// charged, or nil.
func (e *evaluation) price(decider *Rule) *Rule {
	if len(e.limits) > maxCallLimits {
		return denial(decider.Name, reasonTooManyLimits)
	}
	for i := range e.limits {
		l := &e.limits[i]
		if l.Measure == "" || e.assume != nil {
			continue
		}
		var err error
		if l.Cost, err = e.expressions().Amount(e.policy.Costs[l.Measure]); err != nil {
			return unevaluable(l.Rule, "cost "+l.Measure, err)
		}
		if l.Cost > l.Max {
			// No wait would help, so the agent must not be told to try again.
			return denial(l.Rule, strings.TrimSpace("This call alone is over the limit of "+l.String()+". "+l.reason))
		}
	}
	return nil
}

func (e *evaluation) expressions() *expr.Scope {
	if call := &e.call; e.scope == nil {
		e.scope = expr.NewScope(expr.Input{
			Agent: call.Agent, Server: call.Server, Tool: call.Tool.Name, Category: call.Tool.category(), Severity: call.Tool.severity(),
			Person: call.Person.Email, Groups: call.Person.Groups, Labels: e.labels(), Now: call.Now, Arguments: call.Arguments, Omitted: call.Omitted,
		})
	}
	return e.scope
}

func denial(name, reason string) *Rule {
	return &Rule{Name: name, Decides: true, Action: Deny, reason: reason}
}

func unevaluable(name, what string, err error) *Rule {
	r := denial(name, fmt.Sprintf("The %s cannot be evaluated: %v.", what, err))
	r.failed, r.undecidable = true, errors.Is(err, expr.ErrOmitted)
	return r
}
