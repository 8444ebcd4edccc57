package store

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/testenv"
)

// Some calls are in the counts and the latest still wait, and no reader can tell.
func TestEachCallIsCountedOnce(t *testing.T) {
	database := testenv.Postgres(t)
	s, admin := open(t, database), connect(t, database)
	logs := []*testLog{newLog(t, s, admin), newLog(t, s, admin)}
	change := func() {
		require.NoError(t, s.Change(t.Context(), logs[0].org, model.Author{}, func(Tenant) (model.Change, error) { return model.Change{}, nil }))
	}
	expire := func() { logs[0].expire(time.Now()) }
	var batch audit.Batch
	var want [2]model.Counts
	waiting := func(l *testLog) (rows int) {
		require.NoError(t, admin.QueryRow(t.Context(), l.scoped("SELECT uncounted FROM audit_chains WHERE ours")).Scan(&rows))
		return rows
	}
	var mostWaiting int
	for _, round := range []struct {
		calls [2]int
		then  func()
	}{
		{[2]int{3, maxUncounted - 1}, change},
		{[2]int{5, 1}, func() {}},
		{[2]int{maxUncounted, 7}, change},
		{[2]int{4, 0}, expire},
		{[2]int{2, 2 * maxUncounted}, func() {}},
	} {
		for i, l := range logs {
			for n := range round.calls[i] {
				call := callAt(l.org, time.Now().Add(-time.Duration(n%3)*time.Hour))
				switch want[i].Calls++; n % 4 {
				case 1:
					call.Outcome = audit.Denied
					want[i].Denied++
				case 2:
					call.WouldBe = audit.Denied
					want[i].WouldBe++
				}
				batch.Calls = append(batch.Calls, call)
			}
			want[i].Allowed = want[i].Calls - want[i].Denied
		}
		require.NoError(t, s.AppendAudit(t.Context(), batch)) // with all the earlier calls again
		round.then()

		for i, l := range logs {
			mostWaiting = max(mostWaiting, waiting(l))
			for _, step := range model.Steps() {
				got, total := stats(t, s, l.org, step, day), want[i]
				assert.Equal(t, total, got.Total, step)
				assert.Equal(t, []model.Busy{{Server: "lab", Name: "list", Calls: total.Calls, Stopped: total.Denied, WouldBe: total.WouldBe}}, got.TopTools)
				assert.Equal(t, []model.Busy{{Name: "bot", Calls: total.Calls, Stopped: total.Denied, WouldBe: total.WouldBe}}, got.TopAgents)
			}
		}
	}
	assert.Positive(t, mostWaiting)
	assert.LessOrEqual(t, mostWaiting, maxUncounted)
}

func TestCountsSurviveAMigrationEitherWay(t *testing.T) {
	database := testenv.Postgres(t)
	owned := handOver(t, database, "")
	s := open(t, owned)
	org := populate(t, s, rand.Text()).org
	require.NoError(t, s.AppendAudit(t.Context(), audit.Batch{Calls: []audit.Call{newCall(org), newCall(org)}}))

	const beforeUncounted = 10
	require.NoError(t, runMigrations(t.Context(), owned, func(m *migrate.Migrate) error { return m.Migrate(beforeUncounted) }))
	assert.Equal(t, []string{"2", "2", "2"}, column(t, connect(t, database), "SELECT sum(calls)::text FROM audit_counts WHERE name = 'bot' GROUP BY span"))

	s = open(t, owned)
	require.NoError(t, s.AppendAudit(t.Context(), audit.Batch{Calls: []audit.Call{newCall(org)}}))
	assert.EqualValues(t, 3, stats(t, s, org, model.Day, day).Total.Calls)
}
