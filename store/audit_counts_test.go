package store

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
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
	assert.Equal(t, []string{"0"}, column(t, admin, "SELECT max(part)::text FROM audit_tallies"), "a small tally is added to")
	assert.LessOrEqual(t, mostWaiting, maxUncounted)
}

// callsTo returns a call to each of so many tools, all at one time.
func callsTo(org uuid.UUID, at time.Time, prefix string, tools int) (batch audit.Batch) {
	for n := range tools {
		call := callAt(org, at)
		call.Tool = prefix + strconv.Itoa(n)
		batch.Calls = append(batch.Calls, call)
	}
	return batch
}

func TestMadeUpToolNamesDoNotGrowATallyWithoutEnd(t *testing.T) {
	database := testenv.Postgres(t)
	s, admin := open(t, database), connect(t, database)
	l, now := newLog(t, s, admin), time.Now()
	// Few enough for one part, were they not so long.
	long := strings.Repeat("x", maxKeyBytes-10)
	const rounds = 3
	for round := range rounds {
		require.NoError(t, s.AppendAudit(t.Context(), callsTo(l.org, now, "real", 1)))
		require.NoError(t, s.AppendAudit(t.Context(), callsTo(l.org, now, fmt.Sprint(long, round, "-"), maxUncounted)))
	}

	assert.Equal(t, []string{"0: 2049", "1: 2049", "2: 2049"},
		column(t, admin, l.scoped("SELECT part || ': ' || cardinality(counts) FROM audit_tallies WHERE ours AND span = 60 AND subject = 'tool' ORDER BY part")))
	for _, step := range model.Steps() {
		got := stats(t, s, l.org, step, day)
		assert.EqualValues(t, rounds*(1+maxUncounted), got.Total.Calls, step)
		assert.Equal(t, model.Busy{Server: "lab", Name: "real0", Calls: rounds}, got.TopTools[0], "its calls are in every part")
	}
}

func TestCountsSurviveAMigrationEitherWay(t *testing.T) {
	const tools = 5000 // more than the migration puts in one part
	const beforeUncounted = 10
	for name, version := range map[string]uint{"before calls waited": beforeUncounted, "before tallies": 11} {
		t.Run(name, func(t *testing.T) {
			database := testenv.Postgres(t)
			owned := handOver(t, database, "")
			s := open(t, owned)
			org, now := populate(t, s, rand.Text()).org, time.Now()
			denied, spared := callAt(org, now.Add(-2*time.Hour)), callAt(org, now)
			denied.Outcome, denied.Server, spared.WouldBe, spared.Agent = audit.Denied, "other", audit.Denied, "other"
			require.NoError(t, s.AppendAudit(t.Context(), audit.Batch{Calls: []audit.Call{denied, spared}}))
			require.NoError(t, s.AppendAudit(t.Context(), callsTo(org, now, "tool", tools)))
			require.NoError(t, s.AppendAudit(t.Context(), callsTo(org, now, "tool", 3))) // these wait
			counted := func() (all []model.CallStats) {
				for _, step := range model.Steps() {
					all = append(all, statsUntil(t, s, org, step, day, now))
				}
				return all
			}
			want := counted()
			require.Equal(t, model.Counts{Calls: tools + 5, Allowed: tools + 4, Denied: 1, WouldBe: 1}, want[0].Total)

			require.NoError(t, runMigrations(t.Context(), owned, func(m *migrate.Migrate) error { return m.Migrate(version) }))
			if version == beforeUncounted {
				assert.Equal(t, slices.Repeat([]string{strconv.Itoa(tools + 4)}, 3),
					column(t, connect(t, database), "SELECT sum(calls)::text FROM audit_counts WHERE name = 'bot' GROUP BY span"))
			}
			s = open(t, owned)
			assert.Equal(t, want, counted())

			require.NoError(t, s.AppendAudit(t.Context(), callsTo(org, now, "tool", maxUncounted)))
			assert.Equal(t, model.Busy{Server: "lab", Name: "tool0", Calls: 3}, counted()[0].TopTools[0])
		})
	}
}
