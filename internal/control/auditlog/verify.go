package auditlog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/control"
)

// Verify is the operator's. It checks one organisation's log, or every one's
// if only is empty, and calls checked for each. The organisation of a kept head must still exist.
func (s *Service) Verify(ctx context.Context, only string, kept []audit.Head, checked func(org string, report audit.Report)) error {
	orgs, err := s.store.OrgVersions(ctx)
	if err != nil {
		return err
	}
	ids, heads := map[string]uuid.UUID{}, map[string][]audit.Head{}
	for _, org := range orgs {
		ids[org.Slug], heads[org.Slug] = org.ID, nil
	}
	for _, head := range kept {
		heads[head.Org] = append(heads[head.Org], head)
	}
	slugs := slices.Sorted(maps.Keys(heads))
	if only != "" {
		if !slices.Contains(slugs, only) {
			return control.NotFound("organisation")
		}
		slugs = []string{only}
	}
	for _, slug := range slugs {
		report := audit.Report{Findings: []string{"the organisation has been deleted, and its log with it"}}
		if id, exists := ids[slug]; exists {
			if report, err = s.store.VerifyAudit(ctx, id, heads[slug]); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				// A row forged to be unreadable must not keep the other organisations from being checked.
				report.Findings = append(report.Findings, fmt.Sprintf("it could not be read to its end: %v", err))
			}
		}
		checked(slug, report)
	}
	return nil
}
