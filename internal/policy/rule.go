package policy

// GlobRules is the rules that stand under one glob.
type GlobRules struct {
	Pattern string
	Rules   []Rule
}

// Selector says which calls a rule is about: those that meet all of it.
type Selector struct {
	Agents  *Patterns // nil selects every agent
	People  *Patterns // in lower case; nil selects every caller, with a person or not
	Groups  *Patterns // as FoldGroup has them; nil selects every caller
	Servers *Patterns // nil selects every server
	When    string    // a key of Policy.Conditions, or empty
}

func (s Selector) selectsAll() bool {
	return s == Selector{}
}

// Rule is a compiled rule.
type Rule struct {
	Name string // as in Decision.Rule
	Selector
	Decides  bool // false for a rule that only adds limits
	Action   Action
	reason   string
	approval Approval
	Limits   []Limit // under a glob, each Counter still lacks the tool's name

	// These are set only in a denial that stands in for a rule which could not be evaluated.
	failed, undecidable bool
}

// DecidesAll reports whether the rule decides every call that meets it.
func (r Rule) DecidesAll() bool {
	return r.Decides && r.selectsAll()
}

// known is what is known of the calls in question. An empty part may be anything.
type known struct {
	server, agent string
}

// narrow returns the rules as those calls meet them.
func (k known) narrow(rules []Rule) (met []Rule) {
	if k == (known{}) {
		return rules
	}
	for _, r := range rules {
		if k.server != "" && r.Servers != nil && r.Servers.Match(k.server) {
			r.Servers = nil
		}
		if k.agent != "" && r.Agents != nil && r.Agents.Match(k.agent) {
			r.Agents = nil
		}
		if (k.server == "" || r.Servers == nil) && (k.agent == "" || r.Agents == nil) {
			met = append(met, r)
		}
	}
	return met
}
