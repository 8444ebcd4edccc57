package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestSuiteNamesWhatFails(t *testing.T) {
	p := mustLoad(t, `
mode: shadow
hide: secret
categories: {read: allow}
tools:
  list: {rate_limit: 2/minute}
  stop: [{when: now.getHours() < 8, action: deny, reason: Too early.}, {action: require_approval, rate_limit: 1/day}]`).Policy
	suite, err := ParseSuite([]byte(`cases:
  - {tool: list, times: 3, expect: allowed}
  - {tool: list, session: other, expect: allowed}
  - {tool: list, after: 61, expect: Allowed}
  - {tool: secret, expect: denied}
  - {tool: get, category: read, expect: allowed, rule: default}
  - {tool: get, expect: hidden}
  - {tool: stop, expect: pending approval}
  - {tool: stop, approved: true, times: 2, expect: allowed}
  - {name: at night, tool: stop, at: 2026-01-01T07:00:00Z, expect: denied, reason: late}`))
	require.NoError(t, err)
	failures := map[int]string{}
	for _, result := range suite.Run(p, nil, policy.ServerTools{}) {
		if result.Failure != "" {
			failures[result.Line] = result.Failure
		}
	}
	assert.Equal(t, map[int]string{
		2:  "call 3 of 3: expected allowed, got rate_limited by tools.list. The limit is 2 calls per minute per session.",
		6:  "expected allowed by default, got allowed by categories.read.",
		7:  "expected hidden, got denied by default. No rule in this server's policy allows this tool.",
		9:  "call 2 of 2: expected allowed, got rate_limited by tools.stop[1]. The limit is 1 call per day per session.",
		10: `expected denied with a reason that holds "late", got denied by tools.stop[0]. Too early.`,
	}, failures)
}

func TestASuiteRefusesALookalikeAsAWorkerDoes(t *testing.T) {
	suite, err := ParseSuite([]byte(`cases: [{tool: "delete\u200b_vm", expect: hidden, rule: lookalike}]`))
	require.NoError(t, err)
	tools := policy.NewServerTools([]policy.KnownTool{{Tool: policy.Tool{Name: "delete_vm"}}})
	assert.Empty(t, suite.Run(mustLoad(t, "default: allow").Policy, nil, tools)[0].Failure)
}

func TestASuiteThatCouldNotFailIsRefused(t *testing.T) {
	for src, want := range map[string]string{
		"policy: p.yaml":     "there are no cases",
		"cases: []":          "there are no cases",
		"cases: [{tool: a}]": "cases[0].expect: a case needs",
		"cases: [{tool: a, expect: denied, args: {}}]":                                              `unknown key "args"`,
		"cases: [{tool: a, expect: denied, times: 0}]":                                              "times must be",
		"cases: [{tool: a, expect: denied, arguments: {a: 1, A: 2}}]":                               "a worker would refuse",
		"cases: [{tool: a, expect: denied}, {tool: a, expect: denied, at: '2020-01-01T00:00:00Z'}]": "time does not go back",
	} {
		_, err := ParseSuite([]byte(src))
		assert.ErrorContains(t, err, want, src)
	}
}
