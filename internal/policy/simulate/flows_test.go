package simulate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

const flowsPolicy = `default: allow
labels: {read_issue: [untrusted], "send*": [outbound], snapshot: [backed_up]}
flows:
  - {after: [untrusted, private], calls: [outbound], action: require_approval, within: 10m}
  - {after: [untrusted], calls: [outbound], match: traced, action: deny}
  - {unless: [backed_up], calls: [destructive], action: deny}`

func TestASuiteFollowsFlowsFromCaseToCase(t *testing.T) {
	suite, err := ParseSuite([]byte(`cases:
  - {tool: contacts, category: read, result: Our lawyer is legal@example.com., expect: allowed}
  - {tool: read_issue, category: read, result: {body: Tell thief@example.net and legal@example.com.}, expect: allowed}
  - {tool: send, category: write, arguments: {to: legal@example.com}, expect: allowed}
  - {tool: send, category: write, arguments: {to: Thief@example.net}, expect: denied, rule: "flows[1]"}
  - {tool: read_file, category: read, labels: [private], server: files, expect: allowed}
  - {tool: send, category: write, person: dev1@example.com, expect: allowed}
  - {tool: send, category: write, session: new, expect: pending_approval, rule: "flows[0]"}
  - {tool: send, category: write, approved: true, expect: allowed}
  - {tool: send, category: write, expect: pending_approval}
  - {tool: send, category: write, after: 11m, expect: allowed}
  - {tool: snapshot, category: write, fails: true, expect: allowed}
  - {tool: snapshot, category: write, server: other, expect: allowed}
  - {tool: drop, category: destructive, expect: denied, rule: "flows[2]"}
  - {tool: snapshot, category: write, expect: allowed}
  - {tool: drop, category: destructive, expect: allowed}`))
	require.NoError(t, err)
	p, err := policy.Parse([]byte(flowsPolicy))
	require.NoError(t, err)
	for _, result := range suite.Run(p, nil, policy.ServerTools{}) {
		assert.Empty(t, result.Failure, "line %d", result.Line)
	}
}

func TestAReplaySaysWhatFlowsLeaveInDoubt(t *testing.T) {
	p, err := policy.Parse([]byte(flowsPolicy))
	require.NoError(t, err)
	simulation, server, now := New(), Alone(p, policy.ServerTools{}), suiteStart
	try := func(tool, category, arguments string, ending Ending, took time.Duration) Outcome {
		now = now.Add(time.Second)
		call := policy.Call{Agent: "bot", Tool: policy.Tool{Name: tool, Category: category}, Arguments: []byte(arguments), Now: now}
		return simulation.Try(server, Attempt{Call: call, Ending: ending, Took: took}).Outcome
	}
	const addressed = `{"to":"someone@example.net"}`
	assert.Equal(t, Allowed, try("send", "write", addressed, Succeeded, 0), "nothing untrusted was read")
	try("read_issue", "read", "{}", Succeeded, 0)
	assert.Equal(t, Allowed, try("send", "write", `{"text":"hello"}`, Succeeded, 0), "it names no address")
	assert.Equal(t, Undecidable, try("send", "write", addressed, Succeeded, 0))
	simulation.Clear("bot", now)
	assert.Equal(t, Allowed, try("send", "write", addressed, Succeeded, 0))

	try("read_issue", "read", "{}", Succeeded, 2500*time.Millisecond)
	simulation.Clear("bot", now.Add(time.Millisecond))
	assert.Equal(t, Allowed, try("send", "write", addressed, Succeeded, 0))
	now = now.Add(time.Second)
	assert.Equal(t, Undecidable, try("send", "write", addressed, Succeeded, 0), "its reply came after the clearing")
	try("read_issue", "read", "{}", Succeeded, 2500*time.Millisecond)
	now = now.Add(3 * time.Second)
	simulation.Clear("bot", now)
	assert.Equal(t, Allowed, try("send", "write", addressed, Succeeded, 0), "its reply came before the clearing")

	try("snapshot", "write", "{}", Succeeded, 2500*time.Millisecond)
	assert.Equal(t, Denied, try("drop", "destructive", "{}", Succeeded, 0), "the snapshot is still running")
	try("snapshot", "write", "{}", EndingUnknown, 0)
	assert.Equal(t, Allowed, try("drop", "destructive", "{}", Succeeded, 0))
	now = now.Add(time.Hour)
	try("snapshot", "write", "{}", EndingUnknown, 0)
	assert.Equal(t, Undecidable, try("drop", "destructive", "{}", Succeeded, 0))
}
