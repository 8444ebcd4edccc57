package servers

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/drift"
	"github.com/toolgate/toolgate/internal/jobs"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/store"
)

const (
	scanTimeout = 10 * time.Second
	// failedScanRetry is soon, since a server that was never scanned in full has no accepted tools. It also follows a clash of names.
	failedScanRetry = 5 * time.Minute

	rescanJob = drift.RescanJob
)

// scan looks at server at target, which may be where it is about to move. Its OAuth token goes only where it was issued for.
func (s *Service) scan(ctx context.Context, org uuid.UUID, server model.Server, target upstream.Target) discover.Result {
	if oauthclient.Covers(server.Grant.Resource, target.URL) {
		target.Bearer = s.tokens.Bearer(org, server.ID, server.Grant)
	}
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	return s.scanner.Scan(ctx, target)
}

// saveScan stores all that a scan found.
func (s *Service) saveScan(ctx context.Context, t store.Tenant, server model.Server, result discover.Result, byAdmin bool) (drift.Changes, error) {
	whole := result.Status == discover.OK
	seen := drift.Listing{Tools: result.Tools, Presence: model.Scanned, Whole: whole, Baseline: whole && !server.Pinned, ByAdmin: byAdmin}
	found, err := seen.Save(ctx, t, server)
	if err != nil {
		return found, err
	}
	// If a server was registered while down, a policy that names each tool names none. It is replaced if nobody has touched it.
	if server.PolicyVersion == 0 || server.PolicyVersion == 1 && seen.Baseline {
		if err := s.startPolicy(ctx, t, server); err != nil {
			return found, err
		}
	}
	return found, s.noteScan(ctx, t, server, result)
}

// startPolicy saves policy.Starting. Unless every worker is known to enforce that, it writes the same rules out tool by tool.
func (s *Service) startPolicy(ctx context.Context, t store.Tenant, server model.Server) error {
	current, err := t.Policies().Current(ctx, server.Slug)
	if err = control.IgnoreNotFound(err); err != nil || current.Source == policy.Starting {
		return err
	}
	source := policy.Starting
	if level, err := s.workers.LowestLevel(ctx); err != nil || level < policy.CurrentLevel {
		tools, err := t.Tools().All(ctx, server.ID)
		if err != nil {
			return err
		}
		source = risk.RecommendPolicy(model.ToolRecords(tools))
	}
	_, err = t.Policies().Save(ctx, server.ID, source, policy.ModeEnforce, model.Toolgate.Actor)
	return err
}

// noteScan stores how a scan went, and schedules the next.
func (s *Service) noteScan(ctx context.Context, t store.Tenant, server model.Server, result discover.Result) error {
	findings := store.Findings{Status: string(result.Status), Error: result.Error, Probe: result.Probe}
	next := s.rescanInterval
	if result.Status == discover.Failed || slices.ContainsFunc(result.Tools, func(tool model.Definition) bool { return tool.Clashes }) {
		next = min(next, failedScanRetry)
	}
	if result.Status != discover.Failed {
		findings.Profile = &model.Profile{
			Name: result.ServerName, Version: result.ServerVersion, ProtocolVersion: result.ProtocolVersion, Capabilities: result.Capabilities,
			AsksForRoots: result.AsksForRoots,
		}
	}
	if err := t.Servers().SaveScan(ctx, server.ID, findings); err != nil {
		return err
	}
	return t.Jobs().Schedule(ctx, rescanJob, server.ID, next-rand.N(next/10)) //nolint:gosec // only spreads the load
}

// RescanJob scans each server again, once in each interval.
func (s *Service) RescanJob() jobs.Handler {
	return jobs.Handler{Kind: rescanJob, Lease: 6 * scanTimeout, Run: s.rescan}
}

// rescan writes to the audit log, and makes workers reload, only if it finds something new.
func (s *Service) rescan(ctx context.Context, job store.Job) error {
	var server model.Server
	err := s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) (err error) {
		server, err = t.Servers().ByID(ctx, job.Subject)
		switch {
		case errors.Is(err, model.ErrNotFound):
			return t.Jobs().Unschedule(ctx, rescanJob, job.Subject)
		case err != nil:
			return err
		}
		return t.Jobs().Schedule(ctx, rescanJob, job.Subject, max(s.rescanInterval, 2*scanTimeout))
	})
	target, readable := s.target(server)
	if err != nil || !server.Enabled || !readable {
		return err
	}

	result := s.scan(ctx, job.OrgID, server, target)
	endpoint := server.Endpoint
	endpoint.Transport = result.Transport
	err = s.store.Change(ctx, job.OrgID, model.Toolgate, func(t store.Tenant) (model.Change, error) {
		now, err := setEndpointIfUnchanged(ctx, server)(t, endpoint)
		if err != nil {
			return model.Change{}, err
		}
		if !now.Scan.Time.Equal(server.Scan.Time) {
			return model.Change{}, control.Refuse(control.CodeConflict, "A later scan has overtaken this one.")
		}
		found, err := s.saveScan(ctx, t, now, result, false)
		if err == nil && !found.Any && endpoint.Equal(server.Endpoint) && (now.Pinned || result.Status != discover.OK) {
			err = drift.ErrNothingNew
		}
		return found.Audit(server), err
	})
	if errors.Is(err, drift.ErrNothingNew) {
		return s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error { return s.noteScan(ctx, t, server, result) })
	}
	if _, overtaken := errors.AsType[*control.Error](err); overtaken {
		return nil
	}
	return control.IgnoreNotFound(err)
}
