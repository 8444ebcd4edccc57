package drift

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// ReportPersonal adds to the tools that a server showed differently to the owner of a personal credential.
// No tool or pin of the server's changes. A scan follows, which finds the change if it is one for everyone.
func (r Reporter) ReportPersonal(ctx context.Context, org, credential uuid.UUID, tools model.DifferingTools) error {
	err := r.Store.Change(ctx, org, model.Toolgate, func(t store.Tenant) (model.Change, error) {
		own, err := t.PersonalCredentials().Get(ctx, credential)
		if err != nil {
			return model.Change{}, err
		}
		all := model.DifferingTools{}
		maps.Copy(all, own.DifferingTools)
		if maps.Copy(all, tools); maps.Equal(all, own.DifferingTools) {
			return model.Change{}, ErrNothingNew
		}
		server, err := t.Servers().ByID(ctx, own.ServerID)
		if err == nil {
			err = t.PersonalCredentials().SetDifferingTools(ctx, own.ID, all)
		}
		if err != nil {
			return model.Change{}, err
		}
		return model.Change{Action: "credential.tools_differ", Target: server.Slug, Scope: model.Only(own.ID), Detail: map[string]string{
			"person": own.Person, "tools": ListNames(slices.Sorted(maps.Keys(tools))),
		}}, t.Jobs().Schedule(ctx, RescanJob, server.ID, 0)
	})
	if errors.Is(err, ErrNothingNew) {
		return nil
	}
	return err
}
