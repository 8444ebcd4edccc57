package analyze

import (
	"maps"
	"slices"

	"github.com/toolgate/toolgate/internal/policy"
)

// compareReads tries each entry of either policy's resources or prompts as if it were a name, which stands for all that it matches.
func (c *comparison) compareReads(method, noun string) {
	was, is := c.before.ReadRules(method).Entries, c.after.ReadRules(method).Entries
	if len(was) == 0 {
		return // all was allowed
	}
	agents, step := map[string]bool{"": true}, 0
	for _, entry := range slices.Concat(was, is) {
		step += len(entry.Rules)
		for _, r := range entry.Rules {
			if r.Agents != nil {
				maps.Copy(agents, r.Agents.Exact)
			}
		}
	}
	for _, entry := range slices.Concat(was, is) {
		for _, agent := range slices.Sorted(maps.Keys(agents)) {
			for guess, more := (scenario{agent: agent}), true; more; more = guess.next() {
				if c.work += step; c.work > maxComparison {
					c.report(NotCompared, "", "The policies are too large to compare in full.")
					return
				}
				decide := func(p *policy.Policy) policy.Decision {
					return p.DecideReadAssuming(method, entry.Pattern, guess.selects)
				}
				for _, f := range looser(decide(c.before), decide(c.after)) {
					c.report(f.kind, "", "The "+noun+" "+entry.Pattern+": "+f.text+".")
				}
			}
		}
	}
}
