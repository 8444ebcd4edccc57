package simulate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestCasesWithPeople(t *testing.T) {
	p := mustLoad(t, "tools: {a: [{groups: interns, action: deny}, {action: allow, rate_limit: 1/day per person}]}").Policy
	suite, err := ParseSuite([]byte(`cases:
  - {tool: a, person: dev3@example.com, groups: [web, interns], expect: denied}
  - {tool: a, agent: one, person: dev1@example.com, expect: allowed}
  - {tool: a, agent: two, person: Dev1@example.com, expect: rate_limited}
  - {tool: a, agent: one, person: dev2@example.com, expect: allowed}
  - {tool: a, agent: one, expect: allowed}
  - {tool: a, agent: two, expect: allowed}
  - {tool: a, agent: two, expect: rate_limited}`))
	require.NoError(t, err)
	for _, result := range suite.Run(p, nil, policy.ServerTools{}) {
		assert.Empty(t, result.Failure, "line %d", result.Line)
	}
	for src, want := range map[string]string{"groups: [sre]": "only a person is in groups", "person: dev1": "expected an email address"} {
		_, err := ParseSuite([]byte("cases: [{tool: a, expect: denied, " + src + "}]"))
		assert.ErrorContains(t, err, want)
	}
}
