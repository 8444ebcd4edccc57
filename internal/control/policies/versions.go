package policies

import (
	"cmp"
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/store"
)

// Organization stands in place of a server's slug for the organisation's policy. No server has this slug.
const Organization = ""

// versions is where one policy's versions are stored.
type versions interface {
	at(ctx context.Context, version int) (model.PolicyVersion, error)
	before(ctx context.Context, version, limit int) ([]model.PolicyVersion, error)
	// save also says in change what the workers must reload.
	save(ctx context.Context, d draft, author string, change *model.Change) (version int, err error)
}

// findPolicy returns the version in force of a server's policy or the organisation's, and where its others are.
func findPolicy(ctx context.Context, t store.Tenant, slug string) (model.PolicyVersion, versions, error) {
	if slug == Organization {
		current, err := t.OrgPolicy().Current(ctx)
		current.Source = cmp.Or(current.Source, policy.NoRules)
		return current, orgVersions{t.OrgPolicy()}, err
	}
	current, err := t.Policies().Current(ctx, slug)
	return current, serverVersions{t.Policies(), slug, current}, control.Missing(err, "server")
}

type serverVersions struct {
	store.Policies
	slug    string
	current model.PolicyVersion
}

func (v serverVersions) at(ctx context.Context, version int) (model.PolicyVersion, error) {
	return v.At(ctx, v.current.ServerID, version)
}

func (v serverVersions) before(ctx context.Context, version, limit int) ([]model.PolicyVersion, error) {
	return v.Versions(ctx, v.current.ServerID, version, limit)
}

func (v serverVersions) save(ctx context.Context, d draft, author string, change *model.Change) (int, error) {
	change.Target, change.Scope = v.slug, model.Only(v.current.ServerID)
	return v.Save(ctx, v.current.ServerID, d.text, d.Mode(), author)
}

type orgVersions struct {
	store.OrgPolicy
}

func (v orgVersions) at(ctx context.Context, version int) (model.PolicyVersion, error) {
	return v.At(ctx, version)
}

func (v orgVersions) before(ctx context.Context, version, limit int) ([]model.PolicyVersion, error) {
	return v.Versions(ctx, version, limit)
}

func (v orgVersions) save(ctx context.Context, d draft, author string, change *model.Change) (int, error) {
	change.Action = "organization_" + change.Action
	return v.Save(ctx, d.text, author)
}
