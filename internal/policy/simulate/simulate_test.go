package simulate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

func mustLoad(t testing.TB, src string) *policy.Source {
	t.Helper()
	s, err := policy.Load([]byte(src))
	require.NoError(t, err, src)
	return s
}

func TestACallInDoubtLeavesItsCountsInDoubt(t *testing.T) {
	s, server := New(), Alone(mustLoad(t, `
tools:
  "p*":
    - {when: args.to == 'me', action: deny}
    - {action: allow, rate_limit: 2/minute}`).Policy, policy.ServerTools{})
	try := func(second int, to string) Outcome {
		return s.Try(server, Attempt{Call: policy.Call{
			Tool: policy.Tool{Name: "pay"}, Now: suiteStart.Add(time.Duration(second) * time.Second),
			Arguments: []byte(`{"to":"` + to + `"}`), Omitted: expr.Omitted{Marks: []string{"?"}},
		}}).Outcome
	}
	assert.Equal(t,
		[]Outcome{Undecidable, Allowed, Undecidable, Denied, Allowed, Allowed, RateLimited},
		[]Outcome{try(0, "?"), try(1, "you"), try(2, "you"), try(3, "me"), try(63, "you"), try(64, "you"), try(65, "you")})
}

func TestSimulationReturnsTheCostOfAnUnsentCall(t *testing.T) {
	s, server := New(), Alone(mustLoad(t, "tools: {pay: {rate_limit: {max: 1, window: 60, per: agent, cost: 1}}}").Policy, policy.ServerTools{})
	try := func(unsent bool) Outcome {
		return s.Try(server, Attempt{Call: policy.Call{Tool: policy.Tool{Name: "pay"}, Now: suiteStart}, Unsent: unsent}).Outcome
	}
	assert.Equal(t, []Outcome{Allowed, Allowed, RateLimited}, []Outcome{try(true), try(false), try(false)})
}

func TestSimulationForgetsSessionsThatHaveEnded(t *testing.T) {
	s, server := New(), Alone(mustLoad(t, "tools: {a: {rate_limit: 1/s}}").Policy, policy.ServerTools{})
	for i := range 20_000 {
		now := suiteStart.Add(time.Duration(i) * time.Second)
		require.Equal(t, Allowed, s.Try(server, Attempt{Call: policy.Call{Tool: policy.Tool{Name: "a"}, Now: now}, Session: now.String()}).Outcome)
	}
	assert.Less(t, len(s.counts), 5000)
}

func TestSuggest(t *testing.T) {
	labTools := policy.NewServerTools([]policy.KnownTool{
		{Tool: policy.Tool{Name: "delete_vm", Category: "destructive"}},
		{Tool: policy.Tool{Name: "list_vms", Category: "read"}},
		{Tool: policy.Tool{Name: "run", Category: "execute"}},
	})
	traffic := NewTraffic(labTools)
	for i := range 7 {
		traffic.Add("a", "list_vms", suiteStart.Add(time.Duration(i)*20*time.Second))
	}
	for _, tool := range []string{"list_vms", "delete_vm", "run", "*", "made_up"} {
		traffic.Add("b", tool, suiteStart.Add(time.Hour))
	}
	current := mustLoad(t, `
default: allow
hide: old
tools:
  run: deny
  "delete_*": [{when: args.vmid < 200, action: deny}, require_approval]`)
	suggested := string(Suggest(current, traffic, suiteStart.Add(2*syntax.Day)))
	assert.Equal(t, `# Only the tools that were used, limited to at least twice the most that one agent needed.
version: 1
default: deny
on_change: block
hide: old
tools:
  delete_vm: # 1 call, at most 1 a minute, at most 1 a day
    - rate_limit: ["5/minute per agent", "5/day per agent"]
    - {when: "args.vmid < 200", action: deny}
    - require_approval
  list_vms: # 8 calls, at most 4 a minute, at most 7 a day
    - rate_limit: ["10/minute per agent", "20/day per agent"]
    - allow
  # run was used, but the current policy stops it.
`, suggested)
	assert.Empty(t, analyze.Loosenings(current.Policy, mustLoad(t, suggested).Policy, labTools))

	learnt := mustLoad(t, string(Suggest(mustLoad(t, "mode: shadow"), traffic, suiteStart.Add(2*time.Hour))))
	run := learnt.Decide(policy.Call{Agent: "a", Tool: policy.Tool{Name: "run"}})
	assert.Equal(t, policy.Allow, run.Action)
	assert.Len(t, run.Limits, 1, "two hours say nothing of a day")
}
