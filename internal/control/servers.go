package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// NewServer describes a server to register.
type NewServer struct {
	Slug           string              `json:"slug" example:"proxmox" doc:"Stands for the server in paths"`
	URL            string              `json:"url" example:"https://mcp.example.com/mcp" doc:"Its query is kept as a secret"`
	Headers        map[string]string   `json:"headers,omitzero" doc:"Sent with every request to the server, and never shown again"`
	AuditArguments *model.ArgumentMode `json:"audit_arguments,omitzero" doc:"How much of a call's arguments the audit log keeps: redacted (at first), keys or none"`
	ConnectionUpdate
}

// ServerUpdate says what to change of a server. What is nil stays.
type ServerUpdate struct {
	URL            *string             `json:"url,omitzero" doc:"Masked parameters keep their values. Another origin clears all credentials not given anew"`
	Headers        map[string]string   `json:"headers,omitzero" doc:"Replaces all headers"`
	Enabled        *bool               `json:"enabled,omitzero" doc:"False stops all calls at once"`
	ClientOAuth    *bool               `json:"client_oauth,omitzero" doc:"True lets clients connect with OAuth. False revokes their connections"`
	AuditArguments *model.ArgumentMode `json:"audit_arguments,omitzero" doc:"How much of a call's arguments the audit log keeps: redacted (at first), keys or none"`
	ConnectionUpdate
}

// Server is a server as people see it, with no credential in it.
type Server struct {
	model.Server
	model.Connection
	URL                   string         `json:"url" doc:"With the values of its query masked"`
	HeaderNames           []string       `json:"header_names"`
	CredentialsUnreadable bool           `json:"credentials_unreadable,omitzero" doc:"They were stored under another secret key; give them again"`
	UpstreamOAuth         *UpstreamOAuth `json:"upstream_oauth,omitzero" doc:"If the server takes OAuth"`
	ProxyURL              string         `json:"proxy_url" doc:"Where agents connect"`
}

// RegisterServer scans a server and adds it under the recommended policy. One that cannot be scanned is added too, with the cause.
func (s *Service) RegisterServer(ctx context.Context, a Actor, in NewServer) (Server, error) {
	if err := cmp.Or(a.Require(model.Admin), checkSlug(in.Slug), checkArgumentMode(in.AuditArguments)); err != nil {
		return Server{}, err
	}
	target, err := s.retarget(ctx, upstream.Target{}, ServerUpdate{URL: &in.URL, Headers: in.Headers, ConnectionUpdate: in.ConnectionUpdate})
	if err != nil {
		return Server{}, err
	}
	server := model.Server{ID: uuid.New(), Slug: in.Slug}
	return s.scanAndSave(ctx, a, "server.created", server, target, func(t store.Tenant, endpoint model.Endpoint) (model.Server, error) {
		err := t.Servers().Create(ctx, server.ID, server.Slug, endpoint)
		if err == nil && in.AuditArguments != nil {
			err = t.Servers().SetAuditArguments(ctx, server.ID, *in.AuditArguments)
		}
		return server, taken(err, "slug", "is taken by another server")
	})
}

// UpdateServer changes how a server is reached, and scans it there.
func (s *Service) UpdateServer(ctx context.Context, a Actor, slug string, update ServerUpdate) (Server, error) {
	server, err := s.server(ctx, a, model.Admin, slug)
	if err != nil {
		return Server{}, err
	}
	old, _ := s.target(server) // credentials that no longer open are replaced
	target, err := s.retarget(ctx, old, update)
	if err := cmp.Or(err, checkArgumentMode(update.AuditArguments)); err != nil {
		return Server{}, err
	}
	if update.Enabled != nil {
		if err := s.switchServer(ctx, a, server, *update.Enabled); err != nil {
			return Server{}, err
		}
	}
	if update.ClientOAuth != nil {
		if err := s.switchClientOAuth(ctx, a, server, *update.ClientOAuth); err != nil {
			return Server{}, err
		}
	}
	if update.AuditArguments != nil {
		if err := s.setAuditArguments(ctx, a, server, *update.AuditArguments); err != nil {
			return Server{}, err
		}
	}
	if update.URL == nil && update.Headers == nil && update.ConnectionUpdate == (ConnectionUpdate{}) {
		return s.Server(ctx, a, slug)
	}
	return s.scanAndSave(ctx, a, "server.updated", server, target, moveIfUnmoved(ctx, server))
}

// ScanServer lists a server's tools again.
func (s *Service) ScanServer(ctx context.Context, a Actor, slug string) (Server, error) {
	server, err := s.server(ctx, a, model.Admin, slug)
	if err != nil {
		return Server{}, err
	}
	target, readable := s.target(server)
	if !readable {
		return Server{}, refuse(CodeConflict, "This server's credentials were stored under another secret key. Give them again.")
	}
	return s.scanAndSave(ctx, a, "server.scanned", server, target, moveIfUnmoved(ctx, server))
}

// scanAndSave scans with no transaction open, then runs prepare and saves the findings as one change.
// prepare returns the server as it stood when that change began.
func (s *Service) scanAndSave(ctx context.Context, a Actor, action string, server model.Server, target upstream.Target,
	prepare func(store.Tenant, model.Endpoint) (model.Server, error),
) (saved Server, err error) {
	endpoint := model.Endpoint{URL: target.URL, SealedCredentials: server.Endpoint.SealedCredentials, Connection: target.Connection}
	// Sealing afresh each time would make two rescans look like a change to each other.
	if old, readable := s.target(server); !readable || !old.Credentials.Equal(target.Credentials) {
		if endpoint.SealedCredentials, err = target.Credentials.Seal(s.sealer, server.ID); err != nil {
			return saved, err
		}
	}
	result := s.scan(ctx, a.org.ID, server, target)
	endpoint.Transport = result.Transport
	err = s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		before, err := prepare(t, endpoint)
		if err != nil {
			return model.Change{}, err
		}
		found, err := s.saveScan(ctx, t, before, result, true)
		if err != nil {
			return model.Change{}, err
		}
		stored, err := t.Servers().Get(ctx, server.Slug)
		saved = s.present(a, stored)
		return model.Change{Action: action, Target: server.Slug, Detail: map[string]string{
			"url": saved.URL, "headers": strings.Join(saved.HeaderNames, ", "),
			"custom_ca": strconv.FormatBool(saved.CACertificate != ""), "audit_arguments": string(saved.AuditArguments),
			"scan": saved.Scan.Status, "tools": strconv.Itoa(saved.Scan.Tools), "unaccepted": listNames(found.unaccepted),
		}}, err
	})
	return saved, err
}

// moveIfUnmoved saves an endpoint, unless someone has changed the server's since it was read.
func moveIfUnmoved(ctx context.Context, was model.Server) func(store.Tenant, model.Endpoint) (model.Server, error) {
	return func(t store.Tenant, endpoint model.Endpoint) (model.Server, error) {
		now, err := t.Servers().Get(ctx, was.Slug)
		if err != nil {
			return now, missing(err, "server")
		}
		if now.ID != was.ID || now.Grant.ID != was.Grant.ID || !now.Endpoint.Equal(was.Endpoint) {
			return now, refuse(CodeConflict, "Someone changed this server while it was being scanned. Try again.")
		}
		if endpoint.URL != was.Endpoint.URL {
			if err := t.Approvals().Cancel(ctx, was.ID); err != nil {
				return now, err
			}
		}
		// Or an admin could read the tokens by pointing the server at themselves.
		if endpoint.URL != was.Endpoint.URL && !oauthclient.Covers(now.Grant.Resource, endpoint.URL) {
			if err := t.UpstreamGrants().Delete(ctx, was.ID); err != nil {
				return now, err
			}
		}
		return now, t.Servers().SetEndpoint(ctx, was.ID, endpoint)
	}
}

// Servers lists servers by slug.
func (s *Service) Servers(ctx context.Context, a Actor, page PageRequest) (Page[Server], error) {
	servers, err := list(ctx, s, a, model.Viewer, page, func(server model.Server) string { return server.Slug },
		func(t store.Tenant, after string, limit int) ([]model.Server, error) {
			return t.Servers().List(ctx, after, limit)
		})
	return mapPage(servers, func(server model.Server) Server { return s.present(a, server) }), err
}

// Server finds a server.
func (s *Service) Server(ctx context.Context, a Actor, slug string) (Server, error) {
	server, err := s.server(ctx, a, model.Viewer, slug)
	return s.present(a, server), err
}

// DeleteServer deletes a server with its tools, policy and grants. Its audit rows stay.
func (s *Service) DeleteServer(ctx context.Context, a Actor, slug string) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		server, err := t.Servers().Get(ctx, slug)
		if err == nil {
			err = t.Approvals().Cancel(ctx, server.ID)
		}
		if err != nil {
			return model.Change{}, missing(err, "server")
		}
		return model.Change{Action: "server.deleted", Target: slug}, t.Servers().Delete(ctx, slug)
	})
}

func (s *Service) server(ctx context.Context, a Actor, least model.Role, slug string) (model.Server, error) {
	server, err := read(ctx, s, a, least, func(t store.Tenant) (model.Server, error) { return t.Servers().Get(ctx, slug) })
	return server, missing(err, "server")
}

func (s *Service) present(a Actor, server model.Server) Server {
	target, readable := s.target(server)
	oauth := s.presentOAuth(server)
	server.Endpoint, server.Grant = model.Endpoint{}, model.UpstreamGrant{}
	return Server{
		Server:                server,
		Connection:            target.Connection,
		URL:                   maskedURL(target),
		HeaderNames:           slices.Sorted(maps.Keys(target.Credentials.Headers)),
		CredentialsUnreadable: !readable,
		UpstreamOAuth:         oauth,
		ProxyURL:              s.resource(a.org.Slug, server.Slug).URL(),
	}
}
