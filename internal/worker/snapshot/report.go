package snapshot

import (
	"time"

	"github.com/google/uuid"
)

// Versions returns the version under which each organisation's next call would
// be decided. One whose calls would be refused as stale is left out.
func (c *Cache) Versions() map[uuid.UUID]int64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	versions := make(map[uuid.UUID]int64, len(c.slots))
	for _, s := range c.slots {
		if version, confirmed := s.state(); time.Since(confirmed) <= c.MaxAge {
			versions[s.id] = version
		}
	}
	return versions
}

// Age returns how long ago the least recently confirmed configuration was known to be current.
func (c *Cache) Age() time.Duration {
	c.mu.RLock()
	defer c.mu.RUnlock()
	age := time.Since(c.polled)
	for _, s := range c.slots {
		if _, confirmed := s.state(); !confirmed.IsZero() {
			age = max(age, time.Since(confirmed))
		}
	}
	return age
}

// ConfirmedAt returns when org was last known to be what is stored, or the zero time if it has been replaced.
func (c *Cache) ConfirmedAt(org *Org) time.Time {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if s := c.slots[org.Slug]; s != nil {
		if version, confirmed := s.state(); version == org.Version {
			return confirmed
		}
	}
	return time.Time{}
}

// state needs cache.mu held.
func (s *slot) state() (version int64, confirmed time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.org != nil:
		return s.org.Version, s.confirmed
	case s.loadBegan.IsZero():
		return s.stored, s.heard // never used, so its first call loads what is stored
	}
	return 0, time.Time{}
}
