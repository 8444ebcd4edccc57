package snapshot

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// How long after a load began a request still waits for it. A short wait on a
// reload lets a call made right after a change see that change; it is counted
// from the load's start, so a frozen database does not slow every call.
const (
	firstLoadWait = 5 * time.Second
	reloadWait    = 250 * time.Millisecond
)

// budgetRetry is how often an organisation that others had left no room for is loaded again.
const budgetRetry = time.Minute

// slot is one organisation's place in the cache. It stays empty until first used.
type slot struct {
	cache *Cache
	id    uuid.UUID
	quota *quota.Account
	heard time.Time // guarded by cache.mu

	mu        sync.Mutex
	org       *Org
	stored    int64         // the version last heard of
	confirmed time.Time     // org was the stored version at this time
	loading   chan struct{} // closed when the load in progress ends
	loadBegan time.Time
	outdated  bool // a change was seen during that load
	deleted   bool
}

func (s *slot) get(ctx context.Context) (*Org, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// After a failed first load, requests wait their turn rather than each query.
	if s.org == nil && s.loading == nil && !s.deleted && time.Since(s.loadBegan) > time.Second {
		s.startLoad()
	}
	s.awaitLoad(ctx)
	switch {
	case s.deleted:
		return nil, ErrUnknownOrg
	case s.org == nil || time.Since(s.confirmed) > s.cache.MaxAge:
		return s.org, ErrStale
	}
	return s.org, nil
}

// awaitLoad lets go of the lock while it waits.
func (s *slot) awaitLoad(ctx context.Context) {
	if s.loading == nil {
		return
	}
	wait := reloadWait
	if s.org == nil {
		wait = firstLoadWait
	}
	loading, deadline := s.loading, s.loadBegan.Add(wait)
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-loading:
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
}

func (s *slot) observe(version int64, asOf time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stored = version
	switch {
	case s.org != nil && s.org.Version == version:
		s.confirmed = asOf
		if over := s.org.overBudget; over != nil && over.shared && s.loading == nil && time.Since(s.loadBegan) > budgetRetry {
			s.startLoad()
		}
	case s.loading != nil:
		s.outdated = true
	case s.org != nil:
		// Any difference counts: a restored backup takes the version down.
		s.startLoad()
	}
}

func (s *slot) startLoad() {
	done := make(chan struct{})
	s.loading, s.loadBegan = done, time.Now()
	s.cache.running.Go(func() {
		defer close(done)
		for s.load() {
			continue
		}
	})
}

// load reads and compiles aside, then swaps. It reports whether to load again.
func (s *slot) load() (again bool) {
	s.mu.Lock()
	previous := s.org
	s.outdated = false
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(s.cache.life, queryTimeout)
	defer cancel()
	began, org := time.Now(), previous
	base := cmp.Or(previous, &Org{Quota: s.quota})
	since := base.Version
	if base.overBudget != nil || base.lacksSchemas {
		since = 0 // all of it, since what did not fit may do so now
	}
	config, err := s.cache.Source.OrgConfig(ctx, s.id, since)
	switch {
	case errors.Is(err, model.ErrNotFound):
		s.retire()
	case err != nil:
		s.cache.Log.Warn("cannot load an organisation", "org_id", s.id, "error", err)
	case previous == nil || since != config.Version:
		org = s.cache.apply(base, config)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && !s.deleted {
		s.org, s.confirmed = org, began
		if previous != nil && previous != org {
			previous.retire()
			s.cache.endWithdrawnStreams(previous, org)
		}
		again = s.outdated
	}
	if s.deleted {
		s.cache.budget.release(s.id)
	}
	if !again {
		s.loading = nil
	}
	return again
}

func (s *slot) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleted = true
	s.cache.budget.release(s.id)
	if s.org != nil {
		s.org.retire()
		s.cache.endWithdrawnStreams(s.org, &Org{})
	}
}
