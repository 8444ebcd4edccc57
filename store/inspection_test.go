package store

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
)

func TestFindingsStandWithTheirCall(t *testing.T) {
	database := testenv.Postgres(t)
	l := newLog(t, open(t, database), connect(t, database), 0)
	call := callAt(l.org, time.Now().Add(-2*day))
	call.Findings = []model.Finding{{In: "arguments", Kind: "card", Count: 1}}
	report := func(action string, count int) audit.Result {
		return audit.Result{OrgID: l.org, CallID: call.ID, Inspection: model.InspectionReport{
			Inspection: model.Inspection{Action: action, Rule: "inspect[0]"}, Findings: []model.Finding{{In: "results", Kind: "email", Count: count}},
		}}
	}
	batch := audit.Batch{Calls: []audit.Call{call}, Results: []audit.Result{report("flag", 1), report("deny", 3), report("flag", 1)}}
	for range 2 { // as when a drain dies before it acknowledges
		require.NoError(t, l.s.AppendAudit(t.Context(), batch))
	}
	search := func(kind string) (calls []model.CallRecord) {
		require.NoError(t, l.s.Read(t.Context(), l.org, func(tx Tenant) (err error) {
			calls, err = tx.AuditLog().Calls(t.Context(), model.CallFilter{Finding: kind}, model.LogPosition{}, 10)
			return err
		}))
		return calls
	}
	for _, kind := range []string{"any", "card", "email"} {
		found := search(kind)
		require.Len(t, found, 1, kind)
		assert.Equal(t, append(call.Findings, model.Finding{In: "results", Kind: "email", Count: 3}), found[0].Findings)
		assert.Equal(t, "deny", found[0].Inspection.Action)
		assert.Nil(t, found[0].Result, "a report does not end a call")
	}
	assert.Empty(t, search("iban"))

	l.finds(l.verify())
	l.sql("UPDATE audit_log SET findings = '' WHERE ours")
	assert.NotEmpty(t, l.verify().Findings, "the chain covers the findings in arguments")
}

func TestStoredResultsCountUntilTheyAreDeleted(t *testing.T) {
	database := testenv.Postgres(t)
	l := newLog(t, open(t, database), connect(t, database), 10, 0)
	used := func() (bytes int64) {
		require.NoError(t, l.s.Read(t.Context(), l.org, func(tx Tenant) (err error) {
			bytes, err = tx.Usage().Of(t.Context(), model.AuditBytesResource)
			return err
		}))
		return bytes
	}
	before := used()
	batch := audit.Batch{Stored: []model.StoredResult{
		{OrgID: l.org, CallID: l.ids[0], Sealed: make([]byte, 5000)}, {OrgID: l.org, CallID: l.ids[1], Sealed: make([]byte, 300)},
	}}
	for range 2 {
		require.NoError(t, l.s.AppendAudit(t.Context(), batch))
	}
	assert.Equal(t, before+5300, used())

	for _, want := range []bool{true, false} {
		require.NoError(t, l.s.Maintain(t.Context(), l.org, func(tx Tenant) error {
			deleted, err := tx.StoredResults().DeleteOldest(t.Context(), time.Now().Add(-7*day))
			assert.Equal(t, want, deleted)
			return err
		}))
	}
	assert.Equal(t, before+300, used())
}
