package simulate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
)

func TestCasesUnderRecommended(t *testing.T) {
	p := mustLoad(t, "default: recommended\ntools: {slow: {action: allow, rate_limit: 1/s, reason: It is slow.}}").Policy
	assert.Equal(t, time.Minute, LongestWindow(p))
	suite, err := ParseSuite([]byte(`
cases:
  - {tool: a, category: write, times: 30, expect: allowed}
  - {tool: a, category: write, expect: rate_limited, rule: default}
  - {tool: b, category: read, changed: true, expect: denied}
  - {tool: slow, expect: allowed}
  - {tool: slow, expect: rate_limited, reason: It is slow.}`))
	require.NoError(t, err)
	for _, result := range suite.Run(p, nil, policy.ServerTools{}) {
		assert.Empty(t, result.Failure, result.Line)
	}
}

func TestASuggestionKeepsTheRecommendedRules(t *testing.T) {
	tools := policy.NewServerTools([]policy.KnownTool{
		{Tool: policy.Tool{Name: "delete_vm", Category: "destructive", Severity: "critical"}},
		{Tool: policy.Tool{Name: "run", Category: "execute", Severity: "high"}},
	})
	traffic := NewTraffic(tools)
	for range 9 {
		traffic.Add("a", "run", suiteStart)
	}
	traffic.Add("a", "delete_vm", suiteStart)
	current := mustLoad(t, policy.Starting)
	suggested := mustLoad(t, string(Suggest(current, traffic, suiteStart.Add(time.Hour)))).Policy
	assert.Equal(t, policy.RequireApproval, suggested.Reach(tools.Tool("delete_vm")).Action)
	assert.Equal(t, policy.Allow, suggested.Reach(tools.Tool("run")).Action)
	assert.Empty(t, analyze.Loosenings(current.Policy, suggested, tools))
}
