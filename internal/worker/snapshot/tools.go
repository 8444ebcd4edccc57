package snapshot

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/upstream/discover"
)

const unreported = math.MaxInt64

// drift is what this worker has seen of a server's tools and PostgreSQL may
// not know yet. It passes from each version of the server to the next.
type drift struct {
	mu      sync.RWMutex
	changed map[string]changedTool // accepted tools that were listed with another definition, and names that clashed
	paused  []Listing              // oldest first
	// A server whose list differs every time must not cause a write every time.
	reports *rate.Limiter
}

type changedTool struct {
	definition model.Definition
	storedIn   int64 // the first version of the organisation that knows of it
}

func newDrift() *drift {
	return &drift{changed: map[string]changedTool{}, reports: rate.NewLimiter(rate.Every(30*time.Second), 20)}
}

// Tool returns what the policy needs to know of the tool called name. One that was never seen counts as new.
func (s *Server) Tool(name string) policy.Tool {
	tool, _ := s.lookUp(name)
	return tool
}

// lookUp is Tool, with the hash of the definition that was accepted.
func (s *Server) lookUp(name string) (_ policy.Tool, accepted string) {
	stored, known := s.tools.find(name)
	s.drift.mu.RLock()
	seen := s.drift.changed[name]
	s.drift.mu.RUnlock()
	changed := seen.storedIn > s.version
	return policy.Tool{
		Name: name, Category: stored.Category, Severity: stored.Severity, Proposed: stored.Proposed, Input: s.tools.schema(name),
		Changed: !known || changed || stored.Hash != stored.Accepted || s.own.differs(stored),
		Clashes: stored.Clashes || changed && seen.definition.Clashes,
	}, stored.Accepted
}

// DefinitionHash identifies the definition of a tool as last seen. It is empty for a tool that never was.
func (s *Server) DefinitionHash(name string) string {
	s.drift.mu.RLock()
	defer s.drift.mu.RUnlock()
	if seen := s.drift.changed[name]; seen.storedIn > s.version {
		return seen.definition.Hash
	}
	stored, _ := s.tools.find(name)
	return stored.Hash
}

// Listed is Tool for a tool that is being listed with the definition that has this hash.
func (s *Server) Listed(name, hash string) policy.Tool {
	tool, accepted := s.lookUp(name)
	tool.Changed = tool.Changed || hash != accepted
	return tool
}

// Report stores definitions, and returns the version of the organisation that has them.
type Report func(context.Context, []model.Definition) (version int64, err error)

// Observe takes in a list that the server sent. A changed tool counts as such
// on this worker at once, even if report fails; the next list then tries again.
func (s *Server) Observe(ctx context.Context, listed []model.Definition, report Report) error {
	unstored, urgent := s.noteChanges(listed)
	if len(unstored) == 0 || !urgent && !s.drift.reports.Allow() {
		return nil
	}
	version, err := report(ctx, unstored)
	if err != nil {
		return err
	}
	s.drift.mu.Lock()
	defer s.drift.mu.Unlock()
	for _, definition := range unstored {
		if seen := s.drift.changed[definition.Name].definition; seen.Hash == definition.Hash && seen.Clashes == definition.Clashes {
			s.drift.changed[definition.Name] = changedTool{model.Definition{Name: seen.Name, Hash: seen.Hash, Clashes: seen.Clashes}, version}
		}
	}
	return nil
}

// noteChanges returns what PostgreSQL does not know. That is urgent if other workers still take a changed tool for accepted.
func (s *Server) noteChanges(listed []model.Definition) (unstored []model.Definition, urgent bool) {
	s.drift.mu.Lock()
	defer s.drift.mu.Unlock()
	changed := s.drift.changed
	for _, definition := range listed {
		switch stored, known := s.tools.find(definition.Name); {
		case definition.Clashes && stored.Clashes: // blocked already
		case definition.Clashes && (known || len(changed) < discover.MaxTools):
			changed[definition.Name] = changedTool{definition, unreported}
		case changed[definition.Name].definition.Clashes && changed[definition.Name].storedIn > s.version: // which must stand
		case known && stored.Hash == stored.Accepted && definition.Hash != stored.Hash:
			changed[definition.Name] = changedTool{definition, unreported} // even if it was reported, which a restore undoes
		case !known || stored.Gone || definition.Hash != stored.Hash && definition.Hash != stored.Accepted:
			unstored = append(unstored, definition)
		}
	}
	for _, seen := range changed {
		if seen.storedIn == unreported {
			unstored, urgent = append(unstored, seen.definition), true
		}
	}
	return unstored, urgent
}
