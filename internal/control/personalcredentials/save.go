package personalcredentials

import (
	"context"
	"slices"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// reachOf tells the servers that are granted to an agent which the actor may connect as. An admin can grant any.
func reachOf(ctx context.Context, t store.Tenant, a control.Actor) (func(slug string) bool, error) {
	agents, err := t.Agents().Connectable(ctx, a.UserID())
	return func(slug string) bool {
		return a.Has(model.Admin) || slices.ContainsFunc(agents, func(agent model.Agent) bool { return control.Granted(agent, slug) })
	}, err
}

// Load finds a server for which the actor may store a credential.
func Load(ctx context.Context, database *store.Store, a control.Actor, slug string) (model.Server, error) {
	return control.Read(ctx, database, a, model.MemberRole, func(t store.Tenant) (model.Server, error) { return load(ctx, t, a, slug) })
}

// load does not tell a server that is out of the actor's reach from one that does not exist.
func load(ctx context.Context, t store.Tenant, a control.Actor, slug string) (model.Server, error) {
	reaches, err := reachOf(ctx, t, a)
	if err != nil {
		return model.Server{}, err
	}
	server, err := t.Servers().Get(ctx, slug)
	switch {
	case err != nil:
		return model.Server{}, control.Missing(err, "server")
	case !reaches(slug):
		return model.Server{}, control.NotFound("server")
	case server.Credentials != model.PerPerson:
		return model.Server{}, control.Refuse(control.CodeConflict, "The server %s uses one shared credential, so it takes none of your own.", slug)
	}
	return server, nil
}

// Save stores own as the actor's credential, unless the server is no longer where it was when they gave it.
func Save(ctx context.Context, database *store.Store, a control.Actor, was model.Server, own model.PersonalCredential, detail map[string]string) error {
	own.ID, own.ServerID, own.UserID = model.PersonalCredentialID(was.ID, a.UserID()), was.ID, a.UserID()
	return control.Change(ctx, database, a, model.MemberRole, func(t store.Tenant) (model.Change, error) {
		now, err := load(ctx, t, a, was.Slug)
		if err != nil {
			return model.Change{}, err
		}
		if now.ID != was.ID || now.Endpoint.URL != was.Endpoint.URL || now.Endpoint.CACertificate != was.Endpoint.CACertificate {
			return model.Change{}, control.Refuse(control.CodeConflict, "Nothing was saved: an admin has just changed this server's URL or certificate. Check its URL, and connect again.")
		}
		return model.Change{Action: "credential.connected", Target: was.Slug, Scope: model.Only(own.ID), Detail: detail}, t.PersonalCredentials().Put(ctx, own)
	})
}
