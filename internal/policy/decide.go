package policy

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

var defaultLeftOut = &rule{name: "default", decides: true, action: Deny, reason: reasonDefaultLeftOut}

// Decide answers a call. It asks hide, on_change, the rules under the exact name, under globs and under the
// category, and the default, in that order, and stops at the first that gives an action.
func (p *Policy) Decide(call Call) Decision {
	switch {
	case p.hidesByName(call.Tool):
		return Decision{Action: Hide, Rule: "hide"}
	case p.Hides(call.Tool):
		return Decision{Action: Hide, Rule: "on_change", Reason: reasonChanged}
	}
	w := walk{call: call}
	decider, limiter := w.try(p.exact[call.Tool.Name], "")
	for i := 0; decider == nil && i < len(p.globs); i++ {
		decider = w.tryTied(p.globs[i])
	}
	if decider == nil {
		decider, _ = w.try(p.categories[call.Tool.category()], call.Tool.Name)
	}

	var d Decision
	switch {
	case decider != nil:
		d = decider.decision()
	case p.fallback != nil:
		d = p.fallback.decision()
	case limiter != nil:
		// The one block that a limit lifts is the one that nobody wrote.
		d = Decision{Action: Allow, Rule: limiter.name}
	default:
		d = defaultLeftOut.decision()
	}
	if d.Action == Deny {
		return d
	}

	w.charge(p.limits, "")
	if len(w.limits) > maxCallLimits {
		return Decision{Action: Deny, Rule: d.Rule, Reason: reasonTooManyLimits}
	}
	d.Limits = w.limits
	return d
}

func (r *rule) decision() Decision {
	d := Decision{Action: r.action, Rule: r.name, Reason: r.reason}
	if r.action == RequireApproval {
		d.Approval = r.approval
	}
	return d
}

func (r *rule) selects(call *Call) bool {
	return r.agents == nil || r.agents.match(call.Agent)
}

// walk takes one call through the rules, and gathers the limits of those that select it.
type walk struct {
	call   Call
	limits []Limit
}

// try goes through one list of rules. It returns the rule that decides, and the first one before it that only added
// limits; either may be nil. The suffix completes the rules' counters.
func (w *walk) try(rules []rule, suffix string) (decider, limiter *rule) {
	for i := range rules {
		r := &rules[i]
		if !r.selects(&w.call) {
			continue
		}
		w.charge(r.limits, suffix)
		if r.decides {
			return r, limiter
		}
		if limiter == nil {
			limiter = r
		}
	}
	return nil, limiter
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
	return r.action < other.action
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
