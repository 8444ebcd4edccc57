package organizations

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Fleet counts the running workers, and those that enforce one version of an organisation.
type Fleet interface {
	Count(ctx context.Context, org uuid.UUID, version int64) (live, total int, err error)
}

// Rollout says how far an organisation's current configuration has spread.
type Rollout struct {
	Version    int64  `json:"version" doc:"Rises with every change to the organisation, by no fixed step, and is not used again after a restore"`
	Live       int    `json:"live" doc:"Workers that would decide a call under this version"`
	Total      int    `json:"total" doc:"Workers that reported in within the last ten seconds"`
	Everywhere bool   `json:"everywhere" doc:"There are workers, and it is live on them all"`
	Summary    string `json:"summary"`
}

// Rollout asks the workers' reports about the actor's organisation.
func (s *Service) Rollout(ctx context.Context, a control.Actor) (Rollout, error) {
	version, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (int64, error) { return t.Version(ctx) })
	if err != nil {
		return Rollout{}, control.Missing(err, "organisation")
	}
	live, total, err := s.fleet.Count(ctx, a.Organization().ID, version)
	if err != nil {
		s.log.WarnContext(ctx, "cannot count the workers", "error", err)
		return Rollout{}, control.Refuse(control.CodeUnavailable, "Toolgate cannot reach Redis, where workers report in.")
	}
	rollout := Rollout{Version: version, Live: live, Total: total, Everywhere: total > 0 && live == total}
	switch total {
	case 0:
		rollout.Summary = "No worker is running."
	case 1:
		rollout.Summary = fmt.Sprintf("The current configuration is live on %d of 1 worker.", live)
	default:
		rollout.Summary = fmt.Sprintf("The current configuration is live on %d of %d workers.", live, total)
	}
	return rollout, nil
}
