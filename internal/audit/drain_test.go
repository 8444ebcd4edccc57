package audit_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestBadRecordsDoNotHoldUpTheDrain(t *testing.T) {
	ctx, url, log := t.Context(), testenv.Postgres(t), slog.New(slog.DiscardHandler)
	require.NoError(t, store.Migrate(ctx, url))
	keys, err := secret.ParseKey(secret.GenerateKey())
	require.NoError(t, err)
	database, err := store.Open(ctx, url, keys)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	sql, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = sql.Close(context.Background()) })
	org := uuid.New()
	_, err = sql.Exec(ctx, `INSERT INTO organizations (id, slug, name) VALUES ('`+org.String()+`', 'a', 'a');
		ALTER TABLE audit_log ADD CHECK (tool <> 'unstorable')`)
	require.NoError(t, err)

	client, err := admit.Connect(testenv.Redis(t), log)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	gate := admit.NewGate(client, admit.BacklogLimits{Shard: 100, Org: 100}, log)
	t.Cleanup(gate.Close)
	for _, call := range []audit.Call{
		{OrgID: org, Tool: "first"},
		{OrgID: org, Tool: "unstorable"},
		{OrgID: uuid.New(), Tool: "of a deleted organisation"},
		{OrgID: org, Tool: "second", Reason: "NUL \x00 and \xff", Arguments: []byte(`{"a":"\u0000"}`)},
		{OrgID: org, Tool: "third"},
	} {
		call.ID, call.Outcome = uuid.New(), audit.Allowed
		_, err := gate.Admit(ctx, &call, nil, admit.Labelling{})
		require.NoError(t, err)
	}

	backlog := admit.NewBacklog(client, log)
	draining, stop := context.WithCancel(ctx)
	var drains sync.WaitGroup
	for range 2 {
		drains.Go(func() { audit.Drain{Backlog: backlog, Store: database, Log: log}.Run(draining) })
	}
	assert.Eventually(t, func() bool {
		depth, err := backlog.Depth(ctx)
		return err == nil && depth.Fullest == 0
	}, 30*time.Second, 20*time.Millisecond)
	stop()
	drains.Wait()

	var tools []string
	require.NoError(t, sql.QueryRow(ctx, `SELECT array_agg(tool ORDER BY time) FROM audit_log WHERE kind = 'call'`).Scan(&tools))
	assert.Equal(t, []string{"first", "second", "third"}, tools)
}
