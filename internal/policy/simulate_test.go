package policy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

func TestACallInDoubtLeavesItsCountsInDoubt(t *testing.T) {
	s := mustParse(t, `
tools:
  "p*":
    - {when: args.to == 'me', action: deny}
    - {action: allow, rate_limit: 2/minute}`).Simulate(Toolset{})
	try := func(second int, to string) Outcome {
		return s.Try(Attempt{Call: Call{
			Tool: Tool{Name: "pay"}, Now: suiteStart.Add(time.Duration(second) * time.Second),
			Arguments: []byte(`{"to":"` + to + `"}`), Omitted: expr.Omitted{Marks: []string{"?"}},
		}}).Outcome
	}
	assert.Equal(t,
		[]Outcome{Undecidable, Allowed, Undecidable, Denied, Allowed, Allowed, RateLimited},
		[]Outcome{try(0, "?"), try(1, "you"), try(2, "you"), try(3, "me"), try(63, "you"), try(64, "you"), try(65, "you")})
}

func TestSimulationReturnsTheCostOfAnUnsentCall(t *testing.T) {
	s := mustParse(t, "tools: {pay: {rate_limit: {max: 1, window: 60, per: agent, cost: 1}}}").Simulate(Toolset{})
	try := func(unsent bool) Outcome {
		return s.Try(Attempt{Call: Call{Tool: Tool{Name: "pay"}, Now: suiteStart}, Unsent: unsent}).Outcome
	}
	assert.Equal(t, []Outcome{Allowed, Allowed, RateLimited}, []Outcome{try(true), try(false), try(false)})
}

func TestSimulationForgetsSessionsThatHaveEnded(t *testing.T) {
	s := mustParse(t, "tools: {a: {rate_limit: 1/s}}").Simulate(Toolset{})
	for i := range 20_000 {
		now := suiteStart.Add(time.Duration(i) * time.Second)
		require.Equal(t, Allowed, s.Try(Attempt{Call: Call{Tool: Tool{Name: "a"}, Now: now}, Session: now.String()}).Outcome)
	}
	assert.Less(t, len(s.counts), 5000)
}

func TestSuggest(t *testing.T) {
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
	suggested := string(current.Suggest(traffic, suiteStart.Add(2*day)))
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
	assert.Empty(t, Loosenings(current.Policy, mustParse(t, suggested), labTools))

	learnt := mustParse(t, string(mustLoad(t, "mode: shadow").Suggest(traffic, suiteStart.Add(2*time.Hour))))
	assert.Equal(t, Allow, decide(learnt, "a", "run").Action)
	assert.Len(t, decide(learnt, "a", "run").Limits, 1, "two hours say nothing of a day")
}
