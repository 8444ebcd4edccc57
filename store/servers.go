package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// CreateServer adds a server, or returns model.ErrExists. The caller picks the
// id, to which the credentials are sealed, and goes on to save a policy and a scan.
func (t Tenant) CreateServer(ctx context.Context, id uuid.UUID, slug string, endpoint model.Endpoint) error {
	return translate(t.q.InsertServer(ctx, db.InsertServerParams{
		OrgID: t.org, ID: id, Slug: slug, URL: endpoint.URL, SealedCredentials: endpoint.SealedCredentials, Transport: endpoint.Transport,
		CACertificate: storable(endpoint.CACertificate), ConnectTimeout: endpoint.ConnectTimeout, CallTimeout: endpoint.CallTimeout,
	}))
}

// Server finds a server.
func (t Tenant) Server(ctx context.Context, slug string) (model.Server, error) {
	row, err := t.q.Server(ctx, t.org, key(slug))
	if err != nil {
		return model.Server{}, translate(err)
	}
	return server(row)
}

// Servers lists servers by slug.
func (t Tenant) Servers(ctx context.Context, after string, limit int) ([]model.Server, error) {
	rows, err := t.q.Servers(ctx, t.org, key(after), limit)
	return decodeRows(rows, err, func(row db.ServersRow) (model.Server, error) { return server(db.ServerRow(row)) })
}

// ServerByID finds a server.
func (t Tenant) ServerByID(ctx context.Context, id uuid.UUID) (model.Server, error) {
	slug, err := t.q.ServerSlug(ctx, t.org, id)
	if err != nil {
		return model.Server{}, translate(err)
	}
	return t.Server(ctx, slug)
}

func server(row db.ServerRow) (model.Server, error) {
	s := row.Server
	found := model.Server{
		ID: s.ID, Slug: s.Slug, PolicyVersion: s.PolicyVersion, Mode: s.Mode, CreatedAt: s.CreatedAt,
		Endpoint: endpoint(s), Grant: upstreamGrant(s), Enabled: s.Enabled, ClientOAuth: s.ClientOauth, Pinned: s.Pinned, AuditArguments: model.ArgumentMode(s.AuditArguments),
		Scan: model.Scan{Status: s.ScanStatus, Error: s.ScanError, Tools: row.Tools, Changed: row.Changed, Time: s.ScannedAt},
	}
	if err := cmp.Or(decode(s.Profile, &found.Profile), decode(s.Probe, &found.Probe)); err != nil {
		return model.Server{}, fmt.Errorf("read server %s: %w", s.ID, err)
	}
	return found, nil
}

// Findings is what a scan learnt, apart from the tools.
type Findings struct {
	Status, Error string
	Profile       *model.Profile // nil keeps the one known
	Probe         model.Probe
}

// SaveScan records a scan.
func (t Tenant) SaveScan(ctx context.Context, server uuid.UUID, found Findings) error {
	profile, profileErr := encode(found.Profile)
	probe, probeErr := encode(&found.Probe)
	if err := cmp.Or(profileErr, probeErr); err != nil {
		return fmt.Errorf("encode scan: %w", err)
	}
	return t.q.SetScan(ctx, db.SetScanParams{
		OrgID: t.org, ID: server, Status: found.Status, Error: storable(found.Error), Profile: profile, Probe: probe,
	})
}

func endpoint(s db.Server) model.Endpoint {
	return model.Endpoint{URL: s.URL, SealedCredentials: s.SealedCredentials, Connection: model.Connection{
		Transport: s.Transport, CACertificate: s.CACertificate, ConnectTimeout: s.ConnectTimeout, CallTimeout: s.CallTimeout,
	}}
}

// SetEnabled switches a server on or off.
func (t Tenant) SetEnabled(ctx context.Context, server uuid.UUID, enabled bool) error {
	return affected(t.q.SetEnabled(ctx, enabled, t.org, server))
}

// SetAuditArguments sets how much of its calls' arguments the audit log keeps.
func (t Tenant) SetAuditArguments(ctx context.Context, server uuid.UUID, mode model.ArgumentMode) error {
	return affected(t.q.SetAuditArguments(ctx, string(mode), t.org, server))
}

// SetEndpoint changes how a server is reached.
func (t Tenant) SetEndpoint(ctx context.Context, server uuid.UUID, endpoint model.Endpoint) error {
	return t.q.SetEndpoint(ctx, db.SetEndpointParams{
		OrgID: t.org, ID: server, URL: endpoint.URL, SealedCredentials: endpoint.SealedCredentials, Transport: endpoint.Transport,
		CACertificate: storable(endpoint.CACertificate), ConnectTimeout: endpoint.ConnectTimeout, CallTimeout: endpoint.CallTimeout,
	})
}

// DeleteServer deletes a server with its tools, policies and grants.
func (t Tenant) DeleteServer(ctx context.Context, slug string) error {
	return affected(t.q.DeleteServer(ctx, t.org, key(slug)))
}
