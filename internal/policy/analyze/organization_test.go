package analyze

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

func loadOrg(t *testing.T, text string) *policy.Source {
	source, err := policy.Load([]byte(text))
	require.NoError(t, err)
	return source.ForOrganization()
}

func TestLooseningsOfAnOrganisationsPolicy(t *testing.T) {
	for _, c := range []struct{ before, after, says string }{
		{policy.NoRules, "categories: {destructive: deny}", ""},
		{policy.NoRules, "default: allow", ""},
		{"categories: {destructive: deny}", policy.NoRules, "Any other destructive tool: was denied, is now allowed."},
		{"categories: {write: {servers: [a], action: deny}}", "categories: {write: {servers: [a, b], action: deny}}", ""},
		{"categories: {write: deny}", "categories: {write: {servers: [a], action: deny}}", "for some servers, agents or arguments: was denied, is now allowed."},
		{"{tools: {get: deny}, categories: {write: deny}}", "categories: {write: deny}", "get: was denied, is now allowed."},
		{"rate_limit: 5/day per agent", "rate_limit: 5/day per organization", ""},
		{"rate_limit: 5/day per agent", "rate_limit: 5/day per server", "Across all tools: the limit of 5 calls per day per agent is raised or gone."},
		{`tools: {"*": {rate_limit: 5/day}}`, `tools: {"*": {rate_limit: 4/day}}`, ""},
		{`tools: {"*": {rate_limit: 5/day}}`, `tools: {"?*": {rate_limit: 5/day}}`, "is raised or gone."},
	} {
		var said string
		for _, found := range Loosenings(loadOrg(t, c.before).Policy, loadOrg(t, c.after).Policy, policy.ServerTools{}) {
			said += found.Message + "\n"
		}
		if assert.Contains(t, said, c.says, c.after); c.says == "" {
			assert.Empty(t, said, c.after)
		}
	}
}

func TestWarningsAboutServers(t *testing.T) {
	var said []string
	for _, warning := range Warnings(loadOrg(t, `categories:
  write:
    - {servers: [prod-db], action: deny}
    - {servers: [stagign], action: deny}
    - {servers: [prod-db], action: allow}
    - require_approval`), policy.ServerTools{}, &Names{Servers: []string{"prod-db", "staging"}}) {
		said = append(said, warning.Field+": "+warning.Message)
	}
	assert.Equal(t, []string{
		`categories.write[1].servers: "stagign" matches no server that this policy governs; did you mean "staging"?`,
		"categories.write[2]: this rule is never reached: those above it decide every call that it selects",
	}, said)
}
