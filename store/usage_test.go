package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
)

func TestAuditUsageFollowsTheRows(t *testing.T) {
	database := testenv.Postgres(t)
	s, admin := open(t, database), connect(t, database)
	l := newLog(t, s, admin, 100)
	l.sql("UPDATE audit_chains SET measured_from = head_seq, text_bytes = 0 WHERE ours") // as an upgrade leaves it
	l.add(100, 100, 0)
	require.NoError(t, s.Change(t.Context(), l.org, model.Toolgate, func(Tenant) (model.Change, error) {
		return model.Change{Action: "agent.revoked", Target: "bot"}, nil
	}))
	check := func() {
		var counted, stored int64
		require.NoError(t, s.Read(t.Context(), l.org, func(tx Tenant) (err error) {
			counted, err = tx.Usage().Of(t.Context(), model.AuditBytesResource)
			return err
		}))
		require.NoError(t, admin.QueryRow(t.Context(), l.scoped(`SELECT sum(1024 + (seq > 1)::int * octet_length(arguments || tool || rule || reason || target || detail))
			FROM audit_log WHERE ours`)).Scan(&stored))
		assert.Equal(t, stored, counted)
	}
	check()
	l.expire(time.Now())
	require.EqualValues(t, 2, l.verify().Rows)
	check()
}

func TestAWorkerIsNotSentMorePolicyTextThanItReads(t *testing.T) {
	s := open(t, testenv.Postgres(t))
	org := populate(t, s, "acme").org
	require.NoError(t, s.Read(t.Context(), org, func(tx Tenant) error {
		for most, want := range map[int64]string{13: "default: deny", 12: ""} {
			rows, err := tx.q.ServerConfigs(t.Context(), most, org, nil)
			require.NoError(t, err)
			server := serverConfig(rows[0])
			assert.Equal(t, want, server.Policy)
			assert.Equal(t, want == "", server.PolicyOmitted)
		}
		return nil
	}))
}
