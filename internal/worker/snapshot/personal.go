package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/model"
)

// personalCredential is one person's credential for one server. It stays sealed until its first use.
type personalCredential struct {
	id, revision uuid.UUID
	open         func() (credential.Credential, error)
	stored       model.DifferingTools
	seen         *seenTools
}

// seenTools are the differing tools that this worker has seen, and PostgreSQL may not know yet.
type seenTools struct {
	mu    sync.Mutex
	tools model.DifferingTools
}

// For returns server as it is for one person, whose id may be zero. If it takes personal credentials, that
// is with their credential, their session key and the tools that it showed them differently.
func (o *Org) For(server *Server, person uuid.UUID) *Server {
	if !server.PerPerson {
		return server
	}
	own := o.credentials[model.PersonalCredentialID(server.ID, person)]
	if own == nil {
		return server
	}
	opened, err := own.open()
	if err != nil {
		return server // connecting again replaces it
	}
	theirs := *server
	theirs.own, theirs.Credential, theirs.SessionKey = own, opened, fmt.Sprintf("%s%x", server.SessionKey, own.revision[:8])
	return &theirs
}

// NeedsConnection reports whether the server takes personal credentials, and has none from [Org.For].
func (s *Server) NeedsConnection() bool { return s.PerPerson && s.own == nil }

// Account changes each time that the person connects. It is zero unless the credential is a personal one.
func (s *Server) Account() uuid.UUID {
	if s.own == nil {
		return uuid.Nil
	}
	return s.own.revision
}

// applyCredentials shares previous unless config touches a personal credential. One that is as it was keeps its token.
func (c *Cache) applyCredentials(previous map[uuid.UUID]*personalCredential, config model.OrgConfig) map[uuid.UUID]*personalCredential {
	var next map[uuid.UUID]*personalCredential
	switch {
	case config.Scope.All() || previous == nil:
		next = make(map[uuid.UUID]*personalCredential, len(config.Credentials))
	case len(config.Credentials) == 0 && !slices.ContainsFunc(config.Scope.IDs, func(id uuid.UUID) bool { return previous[id] != nil }):
		return previous
	default:
		next = maps.Clone(previous)
		for _, id := range config.Scope.IDs {
			delete(next, id)
		}
	}
	for _, stored := range config.Credentials {
		if stored.Grant.Status == model.ReconnectNeeded {
			continue
		}
		own := &personalCredential{id: stored.ID, revision: stored.Revision, stored: stored.DifferingTools}
		if old := previous[stored.ID]; old != nil && old.revision == stored.Revision {
			own.open, own.seen = old.open, old.seen
		} else {
			own.open, own.seen = c.opener(config.ID, stored), &seenTools{}
		}
		next[stored.ID] = own
	}
	return next
}

func (c *Cache) opener(org uuid.UUID, stored model.PersonalCredential) func() (credential.Credential, error) {
	return sync.OnceValues(func() (credential.Credential, error) {
		var bearer *credential.Bearer
		if stored.Grant.ID != uuid.Nil {
			bearer = c.Tokens.PersonalBearer(org, stored)
		}
		headers, err := stored.Headers(c.credentials)
		return credential.New(headers, bearer).Of(stored.UserID), err
	})
}

// differs reports whether the person was shown another definition of a tool than the scan's. p may be nil.
func (p *personalCredential) differs(tool model.ToolConfig) bool {
	if p == nil {
		return false
	}
	p.seen.mu.Lock()
	defer p.seen.mu.Unlock()
	return p.stored[tool.Name] == tool.Hash || p.seen.tools[tool.Name] == tool.Hash
}

// ReportPersonal adds to the differing tools of a personal credential.
type ReportPersonal func(ctx context.Context, credential uuid.UUID, tools model.DifferingTools) error

// ObservePersonal is [Server.Observe] for a list that was sent to one person, and says nothing of what others get.
// A tool that differs counts as changed for that person alone. A later list does not undo that, since a model has read it.
func (s *Server) ObservePersonal(ctx context.Context, listed []model.Definition, report ReportPersonal) error {
	if s.own == nil {
		return nil
	}
	if unstored := s.noteDifferences(listed); len(unstored) > 0 {
		return report(ctx, s.own.id, unstored)
	}
	return nil
}

// noteDifferences skips the tools that no scan has seen: they count as new for everyone.
func (s *Server) noteDifferences(listed []model.Definition) (unstored model.DifferingTools) {
	seen := s.own.seen
	seen.mu.Lock()
	defer seen.mu.Unlock()
	if seen.tools == nil {
		seen.tools = model.DifferingTools{}
	}
	for _, definition := range listed {
		scanned, known := s.tools.find(definition.Name)
		if known && (definition.Clashes || definition.Hash != scanned.Hash && definition.Hash != scanned.Accepted) {
			seen.tools[scanned.Name] = scanned.Hash
		}
	}
	maps.DeleteFunc(seen.tools, func(name, hash string) bool { return s.own.stored[name] == hash })
	return maps.Clone(seen.tools)
}
