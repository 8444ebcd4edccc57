package jobs

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAFailureToClaimIsLoggedAsAnError(t *testing.T) {
	url := testenv.Postgres(t)
	require.NoError(t, store.Migrate(t.Context(), url))
	database, err := store.Open(t.Context(), url, nil)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	logOfSeveralPolls := func() string {
		var log bytes.Buffer
		ctx, cancel := context.WithTimeout(t.Context(), 3*pollInterval)
		defer cancel()
		Runner{Store: database, Log: slog.New(slog.NewTextHandler(&log, nil))}.Run(ctx, Handler{Kind: "test", Lease: time.Minute})
		return log.String()
	}

	assert.Empty(t, logOfSeveralPolls(), "having no job to claim is no failure")

	database.Close()
	log := logOfSeveralPolls()
	assert.Contains(t, log, `level=ERROR msg="cannot claim a job" kind=test error=`)
	assert.Equal(t, 1, strings.Count(log, "\n"), "an outage does not write a line for every poll")
}
