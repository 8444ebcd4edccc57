package control

import (
	"fmt"
	"net/netip"
	"sync"
	"time"
)

const (
	visitsPerMinute = 120
	// maxVisitors bounds the memory of the counts. Further addresses share one count for the rest of the minute.
	maxVisitors = 100_000
)

// AdmitVisitor counts a catalogue request that came with no credential, and refuses it if its address has made too many.
func (a *Authenticator) AdmitVisitor(from netip.Addr) error {
	return a.visitors.admit(from, time.Now())
}

// visitorCounts is in memory: it protects this process, and a refusal must cost no query.
type visitorCounts struct {
	mu     sync.Mutex
	resets time.Time
	visits map[netip.Prefix]int
}

func (v *visitorCounts) admit(from netip.Addr, now time.Time) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !now.Before(v.resets) {
		v.resets, v.visits = now.Add(time.Minute), map[netip.Prefix]int{}
	}
	visitor := ClientNetwork(from)
	if v.visits[visitor] == 0 && len(v.visits) >= maxVisitors {
		visitor = netip.Prefix{}
	}
	if v.visits[visitor] < visitsPerMinute {
		v.visits[visitor]++
		return nil
	}
	wait := (v.resets.Sub(now) + time.Second - 1).Truncate(time.Second)
	return &Error{
		Code: CodeQuotaExceeded, RetryAfter: wait,
		Message: fmt.Sprintf("Without a token, an address may make %d catalogue requests a minute. Try again in %s.", visitsPerMinute, wait),
	}
}

// ClientNetwork is the addresses that count as one client: with IPv6, each has a whole /64 to move about in.
func ClientNetwork(from netip.Addr) netip.Prefix {
	from = from.Unmap()
	network, _ := from.Prefix(min(from.BitLen(), 64))
	return network
}
