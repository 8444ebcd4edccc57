package snapshot

import (
	"hash/maphash"
	"slices"

	"github.com/toolgate/toolgate/internal/upstream/discover"
)

// maxPausedListings bounds what a worker keeps of one server's lists between their pages. A clash
// that it misses, as when pages go to different workers, shows as a changed tool, which brings on a scan.
const maxPausedListings = 8

var listingSeed = maphash.MakeSeed()

// Listing is the tools that one client has been sent so far, over the pages of one list.
type Listing struct {
	definitions map[uint64]uint64 // by name; both are hashed, to keep it small
	next        uint64            // the Page that continues it
}

// Page names a request for part of a list.
type Page struct{ Client, Cursor string }

// Add notes a tool with the hash of its definition. It reports whether the name came before with another definition.
func (l Listing) Add(name, hash string) (clashes bool) {
	key, definition := maphash.String(listingSeed, name), maphash.String(listingSeed, hash)
	first, repeated := l.definitions[key]
	if !repeated {
		l.definitions[key] = definition
	}
	return repeated && first != definition
}

// ResumeListing returns the listing that page continues, or a new one.
func (s *Server) ResumeListing(page Page) Listing {
	next := maphash.Comparable(listingSeed, page)
	s.drift.mu.Lock()
	defer s.drift.mu.Unlock()
	for i, paused := range slices.Backward(s.drift.paused) {
		if paused.next == next {
			s.drift.paused = slices.Delete(s.drift.paused, i, i+1)
			return paused
		}
	}
	return Listing{definitions: map[uint64]uint64{}}
}

// PauseListing keeps a listing until next is asked for.
func (s *Server) PauseListing(l Listing, next Page) {
	if len(l.definitions) > discover.MaxTools {
		return
	}
	l.next = maphash.Comparable(listingSeed, next)
	s.drift.mu.Lock()
	defer s.drift.mu.Unlock()
	if len(s.drift.paused) == maxPausedListings {
		s.drift.paused = slices.Delete(s.drift.paused, 0, 1)
	}
	s.drift.paused = append(s.drift.paused, l)
}
