package drift

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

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
