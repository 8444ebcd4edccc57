package store

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// appendInspections stores what was found in replies, and the results that are kept.
func (a appender) appendInspections(ctx context.Context, parts []*part) error {
	var orgs, calls []uuid.UUID
	var reports []string
	var stored db.InsertStoredResultsParams
	for _, part := range parts {
		for _, result := range part.results {
			if result.Inspection.Action != "" {
				orgs, calls = append(orgs, result.OrgID), append(calls, result.CallID)
				report, _ := json.Marshal(result.Inspection) // it came as JSON
				reports = append(reports, string(report))
			}
		}
		for _, result := range part.stored {
			stored.OrgIds, stored.CallIds = append(stored.OrgIds, result.OrgID), append(stored.CallIds, result.CallID)
			stored.ReaderIds, stored.Truncated = append(stored.ReaderIds, result.Reader), append(stored.Truncated, result.Truncated)
			stored.Contents = append(stored.Contents, result.Sealed)
		}
	}
	if len(reports) > 0 {
		if err := a.q.InsertInspections(ctx, orgs, calls, reports); err != nil {
			return err
		}
	}
	if len(stored.CallIds) == 0 {
		return nil
	}
	return a.q.InsertStoredResults(ctx, stored)
}

// findingsText is empty for no findings, so that the hash of such a row is what it always was.
func findingsText(findings []model.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	text, _ := json.Marshal(findings) // they came as JSON
	return string(text)
}

// findingText is what the JSON of findings holds if one is of this kind, or of any.
func findingText(kind string) string {
	switch kind {
	case "":
		return ""
	case "any":
		return `"kind":`
	}
	return `"kind":"` + key(kind) + `"`
}

// addFindings gives a call those of its arguments and of its replies. What does not decode is left out, so that the
// log can still be read; verifying it shows a row that was changed.
func addFindings(call *model.CallRecord, ofArguments string, reports []string) {
	if ofArguments != "" {
		_ = json.Unmarshal([]byte(ofArguments), &call.Findings)
	}
	var all model.InspectionReport
	for _, text := range reports {
		var report model.InspectionReport
		_ = json.Unmarshal([]byte(text), &report)
		all.Union(report)
	}
	call.Findings, call.Inspection = append(call.Findings, all.Findings...), all.Inspection
	if call.Result != nil {
		call.Result.Findings = all.Findings
	}
}

// StoredResults is what calls returned, for the servers that keep it.
type StoredResults orgQueries

// StoredResults returns the organisation's.
func (t Tenant) StoredResults() StoredResults { return StoredResults(t.orgQueries) }

// Of finds a call's.
func (r StoredResults) Of(ctx context.Context, call uuid.UUID) (model.StoredResult, error) {
	row, err := r.q.StoredResult(ctx, r.org, call)
	return model.StoredResult{OrgID: r.org, CallID: call, Reader: row.ReaderID, Truncated: row.Truncated, Sealed: row.SealedContent}, translate(err)
}

// DeleteOldest deletes some of those of the calls before cutoff, and reports whether there were any.
func (r StoredResults) DeleteOldest(ctx context.Context, cutoff time.Time) (deleted bool, err error) {
	const batch = 200
	rows, err := r.q.DeleteOldestStoredResults(ctx, r.org, cutoff, batch)
	return rows > 0, err
}

// Retention returns for how many days they are kept, if the audit log keeps their calls that long.
func (r StoredResults) Retention(ctx context.Context) (days int, err error) {
	days, err = r.q.ResultRetention(ctx, r.org)
	return days, translate(err)
}

// SetRetention changes that. The audit log's retention job applies it.
func (r StoredResults) SetRetention(ctx context.Context, days int) error {
	return r.q.SetResultRetention(ctx, days, r.org)
}

// SetAuditResults sets how much of what its calls return the audit log keeps.
func (s Servers) SetAuditResults(ctx context.Context, server uuid.UUID, mode model.ResultMode) error {
	return affected(s.q.SetAuditResults(ctx, string(mode), s.org, server))
}
