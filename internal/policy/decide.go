package policy

import (
	"errors"
	"fmt"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

// maxCallLimits bounds what one call can ask of the counter store, however many rules match it.
const maxCallLimits = 64

const (
	reasonDefaultLeftOut  = "No rule in this server's policy allows this tool."
	reasonDefaultDeny     = "This server's policy denies it by default."
	reasonDefaultAllow    = "This server's policy allows it by default."
	reasonDefaultApproval = "This server's policy requires approval by default."
	reasonChanged         = "The tool is new or has changed, and no admin has accepted it yet."
	reasonTooManyLimits   = "The policy puts more than 64 rate limits on this call."
)

var (
	hiddenByName   = &rule{name: "hide", decides: true, action: Hide}
	hiddenByChange = &rule{name: "on_change", decides: true, action: Hide, reason: reasonChanged}
	defaultLeftOut = &rule{name: "default", decides: true, action: Deny, reason: reasonDefaultLeftOut}
)

// Decide answers a call. It asks hide, on_change, methods, the rules under the exact name, under globs and under the
// category, and the default, in that order, and stops at the first that gives an action.
func (p *Policy) Decide(call Call) Decision {
	w := walk{policy: p, call: call}
	return w.decide()
}

// walk takes one call through the rules, and gathers the limits of those that select it.
type walk struct {
	policy *Policy
	call   Call
	limits []Limit
	scope  *expr.Scope // nil until an expression is evaluated

	// suppose, if set, says whether a rule selects the call, in place of the call's agent and arguments.
	suppose func(selector) bool

	traced bool
	steps  []Step
}

func (w *walk) decide() Decision {
	decider := w.decider()
	forwards := func() bool { return decider.action == Allow || decider.action == RequireApproval }
	if forwards() {
		w.charge(w.policy.limits, "")
		if refusal := w.price(decider); refusal != nil {
			decider = refusal
			w.trace(refusal, Failed)
		}
	}
	d := decider.decision()
	d.Shadow = w.policy.shadow && d.Action != Hide
	if forwards() {
		d.Limits = w.limits
	}
	return d
}

func (w *walk) decider() *rule {
	p, tool := w.policy, w.call.Tool
	switch method := p.methodRule(methodToolsCall); {
	case p.hidesByName(tool):
		return w.matched(hiddenByName)
	case p.Hides(tool):
		return w.matched(hiddenByChange)
	case method != nil && method.action == Deny:
		return w.matched(method)
	}
	decider, limiter := w.try(p.exact[tool.Name], "")
	for i := 0; decider == nil && i < len(p.globs); i++ {
		decider = w.tryTied(p.globs[i])
	}
	if decider == nil {
		decider, _ = w.try(p.categories[tool.category()], tool.Name)
	}
	switch {
	case decider != nil:
		return decider
	case p.fallback != nil:
		return w.matched(p.fallback)
	case limiter != nil:
		// The one block that a limit lifts is the one that nobody wrote.
		return w.matched(&rule{name: limiter.name, decides: true, action: Allow})
	default:
		return w.matched(defaultLeftOut)
	}
}

func (w *walk) matched(r *rule) *rule {
	w.trace(r, Matched)
	return r
}

func (r *rule) decision() Decision {
	d := Decision{Action: r.action, Rule: r.name, Reason: r.reason, Undecidable: r.undecidable}
	if r.action == RequireApproval {
		d.Approval = r.approval
	}
	return d
}

// try goes through one list of rules. It returns the rule that decides, and the first one before it that only added
// limits; either may be nil. The suffix completes the rules' counters.
func (w *walk) try(rules []rule, suffix string) (decider, limiter *rule) {
	for i := range rules {
		r := &rules[i]
		switch result, err := w.selects(r.selector); {
		case err != nil:
			refusal := unevaluable(r.name, "rule's condition", err)
			refusal.when = r.when
			w.trace(refusal, Failed)
			return refusal, nil
		case result != Matched:
			w.trace(r, result)
			continue
		}
		w.charge(r.limits, suffix)
		if r.decides {
			return w.matched(r), limiter
		}
		w.trace(r, Limited)
		if limiter == nil {
			limiter = r
		}
	}
	return nil, limiter
}

// selects gives Matched, OtherAgent or NotMet, unless the condition cannot be evaluated.
func (w *walk) selects(s selector) (Result, error) {
	holds := true
	var err error
	switch {
	case w.suppose != nil:
		holds = w.suppose(s)
	case s.agents != nil && !s.agents.match(w.call.Agent):
		return OtherAgent, nil
	case s.when != "":
		holds, err = w.expressions().Holds(w.policy.conditions[s.when])
	}
	if !holds {
		return NotMet, err
	}
	return Matched, nil
}

// tryTied asks every one of equally specific globs, so that their order in the file means nothing: the strictest
// wins, and the limits of all of them hold.
func (w *walk) tryTied(globs []globRules) *rule {
	var strictest *rule
	for _, g := range globs {
		if !matchGlob(g.pattern, w.call.Tool.Name) {
			continue
		}
		if r, _ := w.try(g.rules, w.call.Tool.Name); r != nil && (strictest == nil || r.stricterThan(strictest)) {
			strictest = r
		}
	}
	return strictest
}

func (r *rule) stricterThan(other *rule) bool {
	return r.action < other.action || r.action == other.action && other.undecidable && !r.undecidable
}

// charge adds limits to the call's. Two limits on one counter would charge it twice, so the lower stands for both.
func (w *walk) charge(limits []Limit, suffix string) {
next:
	for _, l := range limits {
		if len(w.limits) > maxCallLimits {
			return
		}
		l.Counter += suffix
		for i := range w.limits {
			if held := &w.limits[i]; held.Counter == l.Counter {
				if l.Max < held.Max {
					*held = l
				}
				continue next
			}
		}
		w.limits = append(w.limits, l)
	}
}

// price sets the cost of each limit that has an expression for it. It returns the denial of a call that cannot be
// charged, or nil.
func (w *walk) price(decider *rule) *rule {
	if len(w.limits) > maxCallLimits {
		return denial(decider.name, reasonTooManyLimits)
	}
	for i := range w.limits {
		l := &w.limits[i]
		if l.Measure == "" || w.suppose != nil {
			continue
		}
		var err error
		if l.Cost, err = w.expressions().Amount(w.policy.costs[l.Measure]); err != nil {
			return unevaluable(l.Rule, "cost "+l.Measure, err)
		}
		if l.Cost > l.Max {
			// No wait would help, so the agent must not be told to try again.
			return denial(l.Rule, "This call alone is over the limit of "+l.String()+".")
		}
	}
	return nil
}

func (w *walk) expressions() *expr.Scope {
	if call := &w.call; w.scope == nil {
		w.scope = expr.NewScope(expr.Input{
			Agent: call.Agent, Tool: call.Tool.Name, Category: call.Tool.category(), Severity: call.Tool.severity(),
			Now: call.Now, Arguments: call.Arguments, Omitted: call.Omitted,
		})
	}
	return w.scope
}

func denial(name, reason string) *rule {
	return &rule{name: name, decides: true, action: Deny, reason: reason}
}

func unevaluable(name, what string, err error) *rule {
	r := denial(name, fmt.Sprintf("The %s cannot be evaluated: %v.", what, err))
	r.undecidable = errors.Is(err, expr.ErrOmitted)
	return r
}
