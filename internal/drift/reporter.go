package drift

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// RescanJob is the job that scans a server unasked.
const RescanJob store.JobKind = "rescan"

// Reporter takes workers' reports of the tool lists that they relay.
type Reporter struct {
	Store *store.Store
}

// Report stores definitions that a server showed an agent, and returns the version of the organisation that has them.
func (r Reporter) Report(ctx context.Context, org, serverID uuid.UUID, tools []model.Definition) (version int64, err error) {
	err = r.Store.Change(ctx, org, model.Toolgate, func(t store.Tenant) (model.Change, error) {
		version = t.VersionBefore()
		server, err := t.Servers().ByID(ctx, serverID)
		if err != nil {
			return model.Change{}, err
		}
		found, err := Listing{Tools: tools, Presence: model.Relayed}.Save(ctx, t, server)
		// A scan sees every page at once, so it finds a clash that a worker took for a change, and will see one end.
		if err == nil && (found.Redefined || len(found.Clashes) > 0) {
			err = t.Jobs().Schedule(ctx, RescanJob, serverID, 0)
		}
		switch {
		case err != nil:
		case found.Any:
			version, err = t.Version(ctx)
		default:
			err = ErrNothingNew
		}
		return found.Audit(server), err
	})
	if errors.Is(err, ErrNothingNew) {
		return version, nil
	}
	return version, err
}
