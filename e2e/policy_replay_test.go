package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/policies"
)

func (a *agent) replay(draft, query string, headers ...string) response {
	a.t.Helper()
	return a.rest(http.MethodPost, "O/servers/"+a.server+"/policy/replay?"+query, draft, headers...).expect(http.StatusOK)
}

func tally(r response) string {
	replay := decode[policies.Replay](r)
	return fmt.Sprintf("%d replayed, %d changed, %d undecidable", replay.Replayed, replay.Changed, replay.Undecidable)
}

func denyWhen(condition string) string {
	return `{default: allow, tools: {"*": {action: deny, when: "` + condition + `"}}}`
}

func TestReplayNeverGuessesAndTouchesNothing(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, "{default: allow, rate_limit: 5/hour per server}")
	call := func() string {
		return a.outcomeOf("pve_delete_vm", `{"vmid":31337,"password":"hunter2","note":"`+strings.Repeat("x", 2000)+`"}`)
	}
	for _, kept := range []string{"none", "keys", "redacted"} {
		a.rest(http.MethodPatch, "O/servers/"+a.server, `{"audit_arguments":"`+kept+`"}`).expect(http.StatusOK)
		a.settle()
		require.Equal(t, "allowed", call())
	}
	a.awaitAudit(3, "")

	for condition, want := range map[string]string{
		"tool.name == 'other'":       "3 replayed, 0 changed, 0 undecidable",
		"has(args.vmid)":             "3 replayed, 2 changed, 1 undecidable",
		"args.vmid == 31337":         "3 replayed, 1 changed, 2 undecidable",
		"args.password == 'hunter2'": "3 replayed, 0 changed, 3 undecidable",
		"args.note.endsWith('x')":    "3 replayed, 0 changed, 3 undecidable",
	} {
		assert.Equal(t, want, tally(a.replay(denyWhen(condition), "")), condition)
	}
	assert.Contains(t, a.replay(denyWhen("has(args.vmid)"), "").body, "31337")

	viewer := []string{"Authorization", "Bearer " + a.apiToken("viewer")}
	assert.NotContains(t, a.replay(denyWhen("has(args.vmid)"), "", viewer...).body, "31337")
	for _, guess := range []string{
		denyWhen("args.vmid == 31337"), denyWhen("args.vmid == 1"), denyWhen("args.vmid == null"),
		"{default: allow, rate_limit: {max: 9, window: 1h, per: agent, cost: args.vmid}}",
	} {
		assert.Equal(t, "3 replayed, 0 changed, 3 undecidable", tally(a.replay(guess, "", viewer...)), guess)
	}

	assert.Len(t, upstream.calls(), 3)
	assert.Equal(t, []string{"allowed", "allowed", "rate_limited"}, []string{call(), call(), call()})
}

// recordCalls writes calls straight into the log, a step apart and the last of them a step ago.
func (a *agent) recordCalls(count int, step time.Duration) {
	a.t.Helper()
	db, err := pgx.Connect(a.t.Context(), a.database)
	require.NoError(a.t, err)
	defer func() { _ = db.Close(a.t.Context()) }()
	_, err = db.Exec(a.t.Context(), `
		INSERT INTO audit_log (org_id, id, time, kind, server_id, server, agent, session, method, tool, outcome, rule, arguments_kept, arguments)
		SELECT s.org_id, gen_random_uuid(), now() - n * $3::interval, 'call', s.id, s.slug, 'agent-' || n % 5, 'session-' || n / 100,
			'tools/call', 'pve_delete_vm', 'allowed', 'default', 'redacted', format('{"vmid":%s,"node":"pve1","amount":0.25}', n % 1000)
		FROM servers s, generate_series($2::integer, 1, -1) n WHERE s.slug = $1`, a.server, count, step)
	require.NoError(a.t, err)
}

func TestReplayCountsLimitsOnTheRecordedTimes(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, "default: allow")
	a.recordCalls(2500, time.Minute)
	limited := func(limit string) string { return "{default: allow, rate_limit: " + limit + " per server}" }
	lastHour := "since=" + time.Now().Add(-time.Hour-30*time.Second).UTC().Format(time.RFC3339)

	assert.Equal(t, "2500 replayed, 0 changed, 0 undecidable", tally(a.replay(limited("1/59s"), "")))
	assert.Equal(t, "2500 replayed, 1250 changed, 0 undecidable", tally(a.replay(limited("1/61s"), "")))
	assert.Equal(t, "60 replayed, 60 changed, 0 undecidable", tally(a.replay(limited("100/week"), lastHour)), "earlier calls used the limit up")

	suggestion := a.rest(http.MethodGet, "O/servers/"+a.server+"/policy/suggestion", "").expect(http.StatusOK)
	assert.Empty(t, decode[policies.Suggestion](suggestion).Loosenings)
	assert.Contains(t, suggestion.text("source"), `["5/minute per agent", "1000/day per agent"]`)
	assert.Equal(t, "2500 replayed, 0 changed, 0 undecidable", tally(a.replay(suggestion.text("source"), "")))
	a.setPolicy(a.server, suggestion.text("source"))
	a.settle()
	assert.Equal(t, []string{"allowed", "denied"}, []string{a.outcome("pve_delete_vm"), a.outcome("pve_list_vms")})
}

// BenchmarkReplay replays 100,000 calls out of a log of 1,000,000, through the REST API.
func BenchmarkReplay(b *testing.B) {
	org, upstream := newStack(b, 1).signUp(b), newRecorder(b)
	org.protect(upstream.URL, "{}").recordCalls(900_000, 100*time.Millisecond)
	a := org.protect(upstream.URL, "{}")
	a.recordCalls(100_000, 900*time.Millisecond)
	for b.Loop() {
		require.Contains(b, tally(a.replay(`
rate_limit: 600/minute per agent
tools:
  pve_delete_vm:
    - {when: "args.vmid < 200 || !(args.node in ['pve1', 'pve2'])", action: deny}
    - action: allow
      rate_limit: [10/minute, {max: 500, window: 1h, per: server, cost: args.amount}]`, "")), "100000 replayed")
	}
}
