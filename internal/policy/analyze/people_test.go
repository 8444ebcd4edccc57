package analyze

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestLooseningsForPeople(t *testing.T) {
	const some = "a, for some agents, people or arguments: was denied, is now allowed."
	denying := func(selector string) string { return "{default: allow, tools: {a: {" + selector + " action: deny}}}" }
	for _, c := range []struct{ before, after, says string }{
		{denying("groups: [x],"), denying("groups: [y, x],"), ""},
		{denying("groups: [x, y],"), denying("groups: [x],"), some},
		{denying("groups: [x],"), denying(`people: "*",`), ""},
		{denying(""), denying(`people: "*",`), some}, // an agent's own key has no person
		{denying("people: A@example.com,"), denying(`people: "*@example.com",`), ""},
		{denying("people: a@example.com,"), denying("people: a@example.com, groups: [x],"), some},
		{"{default: allow, rate_limit: 5/day per person}", "{default: allow, rate_limit: 5/day per server}", ""},
		{"{default: allow, rate_limit: 5/day per person}", "{default: allow, rate_limit: 5/day per agent}", "Across all tools: the limit of 5 calls per day per person is raised or gone."},
		{"{default: allow, rate_limit: 5/day per agent}", "{default: allow, rate_limit: 5/day per person}", "Across all tools: the limit of 5 calls per day per agent is raised or gone."},
	} {
		var said string
		for _, found := range Loosenings(mustLoad(t, c.before).Policy, mustLoad(t, c.after).Policy, policy.ServerTools{}) {
			said += found.Message
		}
		assert.Equal(t, c.says, said, "%s\n%s", c.before, c.after)
	}
}

func TestWhateverLetsAPersonDoMoreIsALoosening(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(r, "part") }
		draw := func() *policy.Policy {
			var rules []string
			for range rapid.IntRange(1, 3).Draw(r, "rules") {
				rules = append(rules, "{"+pick("", "people: a@x, ", `people: "*", `, `people: "*@x", `)+pick("", "groups: p, ", "groups: [p, q], ", `groups: "*", `)+
					"action: "+pick("allow", "deny", "require_approval")+"}")
			}
			return loadOrg(t, fmt.Sprintf("tools: {a: [%s]}", strings.Join(rules, ", "))).Policy
		}
		before, after := draw(), draw()
		reported := Loosenings(before, after, policy.ServerTools{})
		for _, person := range []policy.Person{{}, {Email: "a@x"}, {Email: "b@y", Groups: []string{"q"}}, {Email: "b@x", Groups: []string{"p", "r"}}, {Email: "a@x", Groups: []string{"r"}}} {
			call := policy.Call{Person: person, Tool: policy.Tool{Name: "a"}}
			if after.Decide(call).Action.Strictness() < before.Decide(call).Action.Strictness() {
				require.NotEmpty(r, reported, "for %v", person)
			}
		}
	})
}

func TestWarningsAboutPeopleAndGroups(t *testing.T) {
	var said []string
	for _, warning := range Warnings(mustLoad(t, `tools:
  a:
    - {groups: [sre], action: allow}
    - {groups: [contracters, "s*"], action: deny}
    - {groups: [sre], people: [Dev1@example.com], action: deny}
    - {people: [dev1@exmaple.com], action: deny}
    - {when: "'gone' in person.groups || 'sre' in person.groups", action: deny}
    - {people: "*", action: allow}
    - deny`), policy.ServerTools{}, &Names{People: []string{"dev1@example.com"}, Groups: []string{"contractors", "sre"}}) {
		said = append(said, warning.Field+": "+warning.Message)
	}
	assert.Equal(t, []string{
		`tools.a[1].groups: "contracters" matches no group, so nobody is in it; did you mean "contractors"?`,
		"tools.a[2]: this rule is never reached: those above it decide every call that it selects",
		`tools.a[3].people: "dev1@exmaple.com" matches no member of the organisation; did you mean "dev1@example.com"?`,
		`tools.a[4].when: "gone" matches no group, so nobody is in it`,
	}, said)
}
