package snapshot

import (
	"context"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

const unreported = math.MaxInt64

// sightings is what this worker has seen of a server's tools and PostgreSQL may
// not know yet. It passes from each version of the server to the next.
type sightings struct {
	mu       sync.RWMutex
	suspects map[string]suspect // accepted tools that were listed with another definition
	// A server whose list differs every time must not cause a write every time.
	reports *rate.Limiter
}

type suspect struct {
	definition model.Definition
	storedIn   int64 // the first version of the organisation that knows of it
}

func newSightings() *sightings {
	return &sightings{suspects: map[string]suspect{}, reports: rate.NewLimiter(rate.Every(30*time.Second), 20)}
}

// Tool returns what the policy needs to know of the tool called name. One that was never seen counts as new.
func (s *Server) Tool(name string) policy.Tool {
	tool, _ := s.lookUp(name)
	return tool
}

// lookUp is Tool, with the hash of the definition that was accepted.
func (s *Server) lookUp(name string) (_ policy.Tool, accepted string) {
	stored, known := s.tools.find(name)
	s.sightings.mu.RLock()
	suspected := s.sightings.suspects[name].storedIn > s.version
	s.sightings.mu.RUnlock()
	return policy.Tool{
		Name: name, Category: stored.Category, Severity: stored.Severity,
		Changed: !known || suspected || stored.Hash != stored.Accepted,
	}, stored.Accepted
}

// DefinitionHash identifies the definition of a tool as last seen. It is empty for a tool that never was.
func (s *Server) DefinitionHash(name string) string {
	s.sightings.mu.RLock()
	defer s.sightings.mu.RUnlock()
	if seen := s.sightings.suspects[name]; seen.storedIn > s.version {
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
	news, urgent := s.suspect(listed)
	if len(news) == 0 || !urgent && !s.sightings.reports.Allow() {
		return nil
	}
	version, err := report(ctx, news)
	if err != nil {
		return err
	}
	s.sightings.mu.Lock()
	defer s.sightings.mu.Unlock()
	for _, definition := range news {
		if s.sightings.suspects[definition.Name].definition.Hash == definition.Hash {
			s.sightings.suspects[definition.Name] = suspect{model.Definition{Name: definition.Name, Hash: definition.Hash}, version}
		}
	}
	return nil
}

// suspect returns what PostgreSQL does not know. That is urgent if other workers still take a changed tool for accepted.
func (s *Server) suspect(listed []model.Definition) (news []model.Definition, urgent bool) {
	s.sightings.mu.Lock()
	defer s.sightings.mu.Unlock()
	suspects := s.sightings.suspects
	for _, definition := range listed {
		switch stored, known := s.tools.find(definition.Name); {
		case known && stored.Hash == stored.Accepted && definition.Hash != stored.Hash:
			if seen := suspects[definition.Name]; seen.storedIn <= s.version || seen.definition.Hash != definition.Hash {
				suspects[definition.Name] = suspect{definition, unreported}
			}
		case !known || stored.Gone || definition.Hash != stored.Hash && definition.Hash != stored.Accepted:
			news = append(news, definition)
		}
	}
	for _, seen := range suspects {
		if seen.storedIn == unreported {
			news, urgent = append(news, seen.definition), true
		}
	}
	return news, urgent
}
