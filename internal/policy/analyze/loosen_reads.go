package analyze

import (
	"slices"

	"github.com/toolgate/toolgate/internal/policy"
)

// compareReads tries each entry of either policy's resources or prompts as if it were a name, which stands for all that it matches.
func (c *comparison) compareReads(method, noun string) {
	was, is := c.before.ReadRules(method).Entries, c.after.ReadRules(method).Entries
	if len(was) == 0 {
		return // all was allowed
	}
	var rules []policy.Rule
	for _, entry := range slices.Concat(was, is) {
		rules = append(rules, entry.Rules...)
	}
	for _, entry := range slices.Concat(was, is) {
		for selects := range scenarios(rules) {
			if c.work += len(rules); c.work > maxComparison {
				c.report(NotCompared, "", "The policies are too large to compare in full.")
				return
			}
			for _, f := range looser(c.before.DecideReadAssuming(method, entry.Pattern, selects), c.after.DecideReadAssuming(method, entry.Pattern, selects)) {
				c.report(f.kind, "", "The "+noun+" "+entry.Pattern+": "+f.text+".")
			}
		}
	}
}
