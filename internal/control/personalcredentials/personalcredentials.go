// Package personalcredentials keeps members' own credentials for servers. A member sets and deletes
// theirs. An admin sees who has one and may revoke it. No use case returns one.
package personalcredentials

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// maxHeaderBytes is less than a server may have, since workers hold one credential for each person.
const maxHeaderBytes = 16 << 10

// The kinds of personal credential.
const (
	KindHeaders = "headers"
	KindOAuth   = "oauth"
)

// Tokens looks after OAuth grants. The holder of a personal one is its credential's id.
type Tokens interface {
	// Problem says why a grant needs reconnecting, if it does.
	Problem(holder uuid.UUID, grant model.UpstreamGrant) string
	// Revoke asks the authorization server to end a grant that has been deleted.
	Revoke(ctx context.Context, holder uuid.UUID, grant model.UpstreamGrant, server model.Endpoint)
}

// Service runs the use cases of personal credentials.
type Service struct {
	store     *store.Store
	sealer    *secret.Sealer
	tokens    Tokens
	publicURL string
}

// New returns a Service.
func New(database *store.Store, keys *secret.Keyring, tokens Tokens, publicURL string) *Service {
	return &Service{store: database, sealer: keys.Sealer(secret.UpstreamCredentials), tokens: tokens, publicURL: publicURL}
}

// CredentialState is all that may be known of a personal credential.
type CredentialState struct {
	Status      string    `json:"status" enum:"not_connected,connected,reconnect_needed"`
	Problem     string    `json:"problem,omitempty" doc:"Why it must be connected again"`
	Kind        string    `json:"kind,omitempty" enum:"headers,oauth"`
	HeaderNames []string  `json:"header_names,omitempty"`
	ConnectedAt time.Time `json:"connected_at,omitzero"`
}

// MyCredential is how a member stands with one server.
type MyCredential struct {
	Server string `json:"server"`
	URL    string `json:"url" doc:"Where the credential is sent"`
	CredentialState
	Needed          bool     `json:"needed" doc:"False if the server no longer takes personal credentials, or you can no longer reach it"`
	TakesOAuth      bool     `json:"takes_oauth"`
	ExpectedHeaders []string `json:"expected_headers,omitempty" doc:"The names of the headers that the server's scans use"`
	ConnectURL      string   `json:"connect_url" doc:"The page on which to connect"`
}

// OwnHeaders is a credential that a member pastes.
type OwnHeaders struct {
	Headers map[string]string `json:"headers" doc:"Sent with your calls to the server, and never shown again"`
	URL     string            `json:"url,omitzero" doc:"If given, nothing is saved unless this is still the server's URL"`
}

func (in OwnHeaders) check() error {
	size := 0
	for name, value := range in.Headers {
		size += len(name) + len(value)
	}
	switch err := upstream.CheckHeaders(in.Headers); {
	case err != nil:
		return control.Invalid("headers", "%v", err)
	case size == 0:
		return control.Invalid("headers", "must hold at least one header with its value")
	case size > maxHeaderBytes:
		return control.Invalid("headers", "must be at most %d KiB together", maxHeaderBytes>>10)
	}
	return nil
}

// Mine lists by slug the servers that need the actor's own credential, and any others for which they still have one.
func (s *Service) Mine(ctx context.Context, a control.Actor) ([]MyCredential, error) {
	return control.Read(ctx, s.store, a, model.MemberRole, func(t store.Tenant) ([]MyCredential, error) {
		servers, serversErr := t.PersonalCredentials().Servers(ctx, a.UserID())
		stored, storedErr := t.PersonalCredentials().OfMember(ctx, a.UserID())
		reaches, err := reachOf(ctx, t, a)
		if err := cmp.Or(serversErr, storedErr, err); err != nil {
			return nil, err
		}
		byServer := map[uuid.UUID]model.PersonalCredential{}
		for _, own := range stored {
			byServer[own.ServerID] = own
		}
		mine := []MyCredential{}
		for _, server := range servers {
			own, found := byServer[server.ID]
			if needed := server.Credentials == model.PerPerson && reaches(server.Slug); needed || found {
				mine = append(mine, s.present(a, server, own, needed))
			}
		}
		return mine, nil
	})
}

// Get is one item of Mine.
func (s *Service) Get(ctx context.Context, a control.Actor, slug string) (MyCredential, error) {
	mine, err := s.Mine(ctx, a)
	if err != nil {
		return MyCredential{}, err
	}
	if i := slices.IndexFunc(mine, func(m MyCredential) bool { return m.Server == slug }); i >= 0 {
		return mine[i], nil
	}
	_, err = Load(ctx, s.store, a, slug)
	return MyCredential{}, cmp.Or(err, control.NotFound("server"))
}

// SetHeaders stores the actor's own headers for a server, in place of any credential that they had for it.
func (s *Service) SetHeaders(ctx context.Context, a control.Actor, slug string, in OwnHeaders) (MyCredential, error) {
	server, err := Load(ctx, s.store, a, slug)
	if err := cmp.Or(err, in.check()); err != nil {
		return MyCredential{}, err
	}
	server.Endpoint.URL = cmp.Or(in.URL, server.Endpoint.URL)
	own := model.PersonalCredential{Revision: uuid.New()}
	if own.SealedHeaders, err = (model.Credentials{Headers: in.Headers}).Seal(s.sealer, model.PersonalCredentialID(server.ID, a.UserID())); err != nil {
		return MyCredential{}, err
	}
	detail := map[string]string{"kind": KindHeaders, "headers": strings.Join(slices.Sorted(maps.Keys(in.Headers)), ", ")}
	if err := Save(ctx, s.store, a, server, own, detail); err != nil {
		return MyCredential{}, err
	}
	return s.Get(ctx, a, slug)
}

// Delete deletes the actor's own credential for a server, whether or not they can still reach it.
func (s *Service) Delete(ctx context.Context, a control.Actor, slug string) error {
	return s.delete(ctx, a, model.MemberRole, "credential.disconnected", slug, func(server uuid.UUID) uuid.UUID {
		return model.PersonalCredentialID(server, a.UserID())
	})
}

func (s *Service) delete(ctx context.Context, a control.Actor, least model.Role, action, slug string, idAt func(server uuid.UUID) uuid.UUID) error {
	var server model.Server
	var own model.PersonalCredential
	err := control.Change(ctx, s.store, a, least, func(t store.Tenant) (_ model.Change, err error) {
		if server, err = t.Servers().Get(ctx, slug); err == nil {
			own, err = t.PersonalCredentials().Get(ctx, idAt(server.ID))
		}
		if err == nil && own.ServerID != server.ID {
			err = model.ErrNotFound
		}
		if err != nil {
			return model.Change{}, control.Missing(err, "credential")
		}
		change := model.Change{Action: action, Target: slug, Scope: model.Only(own.ID), Detail: map[string]string{"person": own.Person}}
		return change, t.PersonalCredentials().Delete(ctx, own.ID)
	})
	if err == nil {
		s.tokens.Revoke(ctx, own.ID, own.Grant, server.Endpoint)
	}
	return err
}

func (s *Service) present(a control.Actor, server model.Server, own model.PersonalCredential, needed bool) MyCredential {
	shared, _ := server.Endpoint.Credentials(s.sealer, server.ID) // only a hint depends on it
	return MyCredential{
		Server: server.Slug, URL: server.Endpoint.URL, CredentialState: s.state(own), Needed: needed,
		TakesOAuth:      server.Probe.OAuth != nil || server.OAuth.Saved || server.Grant.ID != uuid.Nil,
		ExpectedHeaders: slices.Sorted(maps.Keys(shared.Headers)),
		ConnectURL:      s.publicURL + model.ConnectPath(a.Organization().Slug, server.Slug),
	}
}

func (s *Service) state(own model.PersonalCredential) CredentialState {
	state := CredentialState{Status: model.Connected, ConnectedAt: own.ConnectedAt}
	switch {
	case own.ID == uuid.Nil:
		state.Status = model.NotConnected
	case own.Grant.ID != uuid.Nil:
		state.Kind, state.Problem = KindOAuth, s.tokens.Problem(own.ID, own.Grant)
	default:
		opened, err := own.Headers(s.sealer)
		if state.Kind, state.HeaderNames = KindHeaders, slices.Sorted(maps.Keys(opened.Headers)); err != nil {
			state.Problem = "its headers were stored under another secret key"
		}
	}
	if state.Problem != "" {
		state.Status = model.ReconnectNeeded
	}
	return state
}
