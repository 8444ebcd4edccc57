package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARuleThatCouldMatchNobodyIsRefused(t *testing.T) {
	for selector, want := range map[string]string{
		"people: []":                           "no person is named",
		"groups: []":                           "no group is named",
		"people: [dev1]":                       `"dev1" can match no email`,
		`people: "@example.com"`:               `such as "*@example.com"`,
		`people: "Dev <dev1@example.com>"`:     "can match no email",
		`when: "person.email == 'A@b.c'"`:      "it is in lower case",
		`when: "person.email in ['a', 'A@b']"`: "it is in lower case",
		`when: "person.groups == 'sre'"`:       "a list is compared with a string",
	} {
		_, err := Parse([]byte("tools: {a: {action: deny, " + selector + "}}"))
		assert.ErrorContains(t, err, want, selector)
	}
}

func TestRulesForOtherPeopleHaveOtherCounts(t *testing.T) {
	counterOf := func(selector string) string {
		p := mustParse(t, "tools: {x: {rate_limit: 1/day per person, "+selector+"}}")
		return p.Decide(Call{Agent: "a@b", Person: Person{"a@b", []string{"a@b"}}, Tool: Tool{Name: "x"}}).Limits[0].Counter
	}
	assert.Equal(t, counterOf("people: [a@b, c@d]"), counterOf("people: [C@D, a@b]"))
	seen := map[string]bool{}
	for _, selector := range []string{"action: allow", "agents: a@b", "people: a@b", "groups: a@b", "people: a@b, groups: a@b", "people: [a@b, c@d]"} {
		assert.False(t, seen[counterOf(selector)], selector)
		seen[counterOf(selector)] = true
	}
}

func TestWhichRenamesTakeAGroupFromUnderARule(t *testing.T) {
	for selector, want := range map[string]bool{
		"groups: SRE": true, `groups: "sr*"`: true, `when: "'sre' in person.groups"`: true,
		"groups: [sre, staff]": false, `groups: "s*"`: false, "groups: sales": false, "agents: sre": false,
	} {
		source, err := Load([]byte("prompts: {a: {action: deny, " + selector + "}}"))
		require.NoError(t, err)
		assert.Equal(t, want, source.LosesGroup("sre", "Staff"), selector)
	}
}
