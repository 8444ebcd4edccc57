package policy

import (
	"cmp"
	"slices"
	"strings"
)

// OrgPrefix starts the name of each rule of an organisation's policy.
const OrgPrefix = "org."

// NoRules is the policy of an organisation that has saved none.
const NoRules = "tools: {}\n"

var noOpinion = &Rule{Decides: true, Action: Allow}

// ForOrganization returns the policy as an organisation's. That differs from a server's in three ways: without a
// default it has no opinion, a tool of unknown class gets the strictest outcome of any category, and a limit is
// one count over all the tools that its rule matches.
func (p *Policy) ForOrganization() *Policy {
	org := *p
	org.ofOrg, org.NewFields = true, slices.Sorted(slices.Values(append([]string{"the organisation's policy"}, p.NewFields...)))
	return &org
}

// OfOrganization reports whether the policy came from ForOrganization.
func (p *Policy) OfOrganization() bool { return p.ofOrg }

// IsOrgRule reports whether a rule, as a decision names it, is in the organisation's policy.
func IsOrgRule(rule string) bool { return strings.HasPrefix(rule, OrgPrefix) }

// qualify gives a rule the name by which decisions and the audit log know it.
func (p *Policy) qualify(rule string) string {
	if p.ofOrg && rule != "" {
		return OrgPrefix + rule
	}
	return rule
}

// categoriesOf returns the categories whose rules a call to the tool meets.
func (p *Policy) categoriesOf(tool Tool) []string {
	if p.ofOrg && tool.category() == UnknownCategory {
		return Categories.Words
	}
	return []string{tool.category()}
}

// counted completes the counter of a limit that stands under entry, which is a glob, a category or the default.
func (p *Policy) counted(tool Tool, section, entry string) string {
	if p.ofOrg {
		return section + "\n" + entry // no tool's name holds a line break
	}
	return tool.Name
}

// tryAnyCategory is for a tool whose class nobody has accepted, and which therefore may be of any.
func (e *evaluation) tryAnyCategory() (strictest *Rule) {
	for _, category := range Categories.Words {
		r := e.tryCategory(category)
		if r == nil {
			r = cmp.Or(e.policy.DefaultFor(e.call.Tool), noOpinion)
		}
		if strictest == nil || r.stricterThan(strictest) {
			strictest = r
		}
	}
	if strictest.Name == RuleDefault {
		return nil // the default is next in any case
	}
	return strictest
}
