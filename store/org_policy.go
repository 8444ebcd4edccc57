package store

import (
	"context"
	"errors"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// OrgPolicy holds every version of an organisation's own policy.
type OrgPolicy orgQueries

// Current returns the policy in force. If none was ever saved, that is version 0, with no source.
func (p OrgPolicy) Current(ctx context.Context) (model.PolicyVersion, error) {
	row, err := p.q.CurrentOrgPolicy(ctx, p.org)
	if err = translate(err); errors.Is(err, model.ErrNotFound) {
		err = nil
	}
	return model.PolicyVersion{Version: row.Version, Source: row.Source, Author: row.Author, CreatedAt: row.CreatedAt}, err
}

// Save puts a new version in force and returns its number. Earlier versions are kept.
func (p OrgPolicy) Save(ctx context.Context, source, author string) (int, error) {
	return p.q.InsertOrgPolicyVersion(ctx, p.org, source, author)
}

// At finds one version.
func (p OrgPolicy) At(ctx context.Context, version int) (model.PolicyVersion, error) {
	row, err := p.q.OrgPolicyAt(ctx, p.org, int64(version))
	return model.PolicyVersion{Version: row.Version, Source: row.Source, Author: row.Author, CreatedAt: row.CreatedAt}, translate(err)
}

// Versions lists the versions before one, newest first and without their source.
func (p OrgPolicy) Versions(ctx context.Context, before, limit int) ([]model.PolicyVersion, error) {
	rows, err := p.q.OrgPolicyVersions(ctx, p.org, int64(before), limit)
	return mapRows(rows, func(row db.OrgPolicyVersionsRow) model.PolicyVersion {
		return model.PolicyVersion{Version: row.Version, Author: row.Author, CreatedAt: row.CreatedAt}
	}), err
}

// Governed returns all the servers, with their own policies and their tools' classes.
func (p OrgPolicy) Governed(ctx context.Context) ([]model.ServerConfig, error) {
	return Tenant{orgQueries: orgQueries(p)}.serverConfigs(ctx, model.Scope{})
}
