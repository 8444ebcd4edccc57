package analyze

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestLooserInspection(t *testing.T) {
	const limit, rule = "max_result_bytes: 100\n", "inspect: [{in: results, find: [card, iban], action: redact, tools: 'get_*'}]"
	before, err := policy.Parse([]byte(limit + rule))
	require.NoError(t, err)
	for after, want := range map[string]int{
		limit + rule: 0,
		"max_result_bytes: 99\ninspect: [{in: results, find: card, action: deny}, {in: results, find: iban, action: redact}]": 0,
		rule:  1,
		limit: 2,
		limit + "inspect: [{in: results, find: card, action: redact}]":                      1,
		limit + "inspect: [{in: results, find: [card, iban], action: flag}]":                2,
		limit + "inspect: [{in: arguments, find: [card, iban], action: deny}]":              2,
		limit + "inspect: [{in: results, find: [card, iban], action: redact, agents: bot}]": 2,
	} {
		compiled, err := policy.Parse([]byte(after))
		require.NoError(t, err)
		assert.Len(t, Loosenings(before, compiled, policy.ServerTools{}), want, after)
	}
}
