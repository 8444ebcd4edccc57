package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
	"github.com/toolgate/toolgate/internal/policy/simulate"
)

// chance makes random policies and calls out of few parts, so that they often meet.
type chance struct{ *rand.Rand }

func (c chance) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

// fields joins those that are not empty into a YAML map.
func fields(parts ...string) string {
	return "{" + strings.Join(strings.FieldsFunc(strings.Join(parts, "\n"), func(r rune) bool { return r == '\n' }), ", ") + "}"
}

func (c chance) limit() string {
	return "rate_limit: " + c.pick("1/hour", "2/hour per agent", "3/day per server", "[2/hour, 4/day per agent]",
		"{max: 0.3, window: 1h, per: server, cost: args.amount}", "{max: 5, window: 1d, per: agent, cost: args.amount * 10}")
}

func (c chance) rules() string {
	rules := make([]string, 1+c.IntN(3))
	for i := range rules {
		rules[i] = fields(
			c.pick("", "", "agents: ann", "agents: [b*]"),
			c.pick("", "", "when: args.vmid == 100", "when: 'has(args.vmid) && args.vmid > 100'", `when: "tool.category == 'read'"`),
			c.pick("action: allow", "action: deny", "action: require_approval, approval: {hold: 0s}", c.limit(), c.limit(), "action: allow, "+c.limit()),
		)
	}
	return "[" + strings.Join(rules, ", ") + "]"
}

func (c chance) policy() string {
	var tools []string
	for _, name := range []string{"pve_list_vms", "pve_delete_vm", "'pve_*'", "'*e_vm'", "'*_vms'", "'*'"} {
		tools = append(tools, c.pick("", name+": "+c.rules()))
	}
	return fields(
		c.pick("", "default: allow", "default: allow", "default: deny"), c.pick("", "on_change: block"), c.pick("", "", "hide: pve_m*"),
		c.pick("", "", "rate_limit: 9/hour per agent"), "tools: "+fields(tools...), c.pick("", "categories: {read: "+c.rules()+"}"),
	)
}

type randomCall struct{ agent, session, tool, arguments string }

func (c chance) call() randomCall {
	return randomCall{
		c.pick("ann", "bob"), c.pick("one", "two"),
		c.pick("pve_list_vms", "pve_list_vms", "pve_list_vms", "pve_delete_vm", "pve_delete_vm", "pve_migrate_vm", "pve_unseen", "PVE_list_vms"),
		fields(c.pick(`"vmid":100`, `"vmid":101`, `"vmid":101`, `"vmid":1.0e2`, `"vmid":"100"`, ""), c.pick(`"amount":0.1`, `"amount":0.1`, `"amount":0.2`, `"amount":-1`, "")),
	}
}

func TestEnforcementExplainTestAndReplayAgree(t *testing.T) {
	t.Parallel()
	const policyCount, callsEach = 12, 50
	random, dir, upstream := chance{rand.New(rand.NewPCG(1, 2))}, t.TempDir(), newRecorder(t)
	org := newStack(t, 1, "TOOLGATE_PENDING_APPROVALS=1000").signUp(t)

	calls := make([]randomCall, callsEach)
	for i := range calls {
		calls[i] = random.call()
	}
	sources, servers := make([]string, policyCount), make([]string, policyCount)
	for i := range sources {
		sources[i], servers[i] = random.policy(), fmt.Sprint("server-", i)
		org.rest(http.MethodPost, "O/servers", `{"slug":"`+servers[i]+`","url":"`+upstream.URL+`"}`).expect(http.StatusCreated)
		org.setPolicy(servers[i], sources[i])
	}
	keys := map[string]string{}
	for _, name := range []string{"ann", "bob"} {
		keys[name] = org.rest(http.MethodPost, "O/agents", `{"name":"`+name+`","servers":["`+strings.Join(servers, `","`)+`"]}`).text("key")
	}
	org.newAgent(servers[0])

	// What a worker does is the truth that the others are held to.
	enforced, seen := make([][]auditRow, policyCount), map[string]int{}
	for _, server := range servers {
		for _, call := range calls {
			(&agent{tenant: org, key: keys[call.agent], server: server}).post(callOf(call.tool, call.arguments), "Toolgate-Session", call.session)
		}
	}
	for i, server := range servers {
		eventually(t, "the calls are recorded", func() bool {
			enforced[i] = org.audit("server=" + server)
			return len(enforced[i]) == callsEach
		})
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tools.json"), []byte(proxmoxTools), 0o600))

	testCommand := []string{"policy", "test"}
	for i, source := range sources {
		path := "O/servers/" + servers[i] + "/policy"
		suite := fmt.Sprintf("policy: %d.yaml\ntools: tools.json\ncases:\n", i)
		changes := map[policies.ReplayChange]int{}
		for n, call := range calls {
			truth, first := enforced[i][callsEach-1-n], enforced[0][callsEach-1-n]
			seen[truth.Outcome]++
			suite += fmt.Sprintf("  - {agent: %s, session: %s, tool: %s, arguments: %s, expect: %s, rule: %q}\n",
				call.agent, call.session, call.tool, strings.ReplaceAll(call.arguments, ":", ": "), truth.Outcome, truth.Rule)
			if truth.Outcome != first.Outcome {
				changes[policies.ReplayChange{Tool: call.tool, From: simulate.Outcome(first.Outcome), To: simulate.Outcome(truth.Outcome), Rule: truth.Rule}]++
			}

			explained := decode[policies.Explanation](org.rest(http.MethodPost, path+"/explain",
				`{"agent":"`+call.agent+`","tool":"`+call.tool+`","arguments":`+call.arguments+`}`).expect(http.StatusOK))
			outcome := map[string]string{"allow": "allowed", "deny": "denied", "hide": "denied", "require_approval": "pending_approval"}[explained.Action]
			for _, limit := range explained.Limits {
				// Explain does not look at counts: it names the limits, of which a full one refuses.
				if outcome == "allowed" && truth.Outcome == "rate_limited" && strings.Contains(truth.Reason, limit.Limit) && limit.Rule == truth.Rule {
					outcome, explained.Rule = truth.Outcome, limit.Rule
				}
			}
			assert.Equal(t, truth.Outcome+" by "+truth.Rule, outcome+" by "+explained.Rule, "%v under %s", call, source)
		}

		replay := decode[policies.Replay](org.rest(http.MethodPost, "O/servers/"+servers[0]+"/policy/replay", source).expect(http.StatusOK))
		replayed := map[policies.ReplayChange]int{}
		for _, item := range replay.Items {
			replayed[item.ReplayChange] = item.Count
		}
		assert.Equal(t, callsEach, replay.Replayed)
		assert.Equal(t, changes, replayed, "%s over the first server's calls", source)
		assert.Empty(t, decode[policies.Replay](org.rest(http.MethodPost, path+"/replay", source).expect(http.StatusOK)).Items, source)

		testCommand = append(testCommand, saveIn(t, dir, fmt.Sprint(i, ".cases.yaml"), suite))
		saveIn(t, dir, fmt.Sprint(i, ".yaml"), source)
	}
	assert.Contains(t, runToolgate(t, 0, nil, testCommand...), fmt.Sprint(policyCount*callsEach, " cases passed"))
	for _, outcome := range []string{"allowed", "denied", "rate_limited", "pending_approval"} {
		assert.Greater(t, seen[outcome], 15, "too few calls were %s to show anything", outcome)
	}
}

func TestNoLooseningGoesUnreported(t *testing.T) {
	t.Parallel()
	random, looser := chance{rand.New(rand.NewPCG(3, 4))}, 0
	tools := policy.NewServerTools([]policy.KnownTool{
		{Tool: policy.Tool{Name: "pve_list_vms", Category: "read"}}, {Tool: policy.Tool{Name: "pve_delete_vm", Category: "destructive"}},
	})
	for range 150 {
		sources := []string{random.policy(), random.policy()}
		before, err := policy.Parse([]byte(sources[0]))
		require.NoError(t, err)
		after, err := policy.Parse([]byte(sources[1]))
		require.NoError(t, err)
		reported := map[string]bool{}
		for _, loosening := range analyze.Loosenings(before, after, tools) {
			reported[loosening.Tool] = reported[loosening.Tool] || loosening.Kind == analyze.LooserAction
		}
		for range 20 {
			call := policy.Call{
				Agent: random.pick("ann", "bob", "cy"), Tool: tools.Tool(random.pick("pve_list_vms", "pve_delete_vm")),
				Arguments: []byte(`{"amount":0,"vmid":` + random.pick("99", "100", "101") + `}`),
			}
			if after.Decide(call).Action > before.Decide(call).Action {
				looser++
				require.True(t, reported[call.Tool.Name], "%s calls %s%s\nbefore: %s\nafter: %s", call.Agent, call.Tool.Name, call.Arguments, sources[0], sources[1])
			}
		}
	}
	assert.Greater(t, looser, 300)
}
