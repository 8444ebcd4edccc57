// Package keyless bounds a server's connections on which no valid credential has been shown.
//
// It counts no addresses, since behind a balancer all connections have the same one. And it refuses no
// new connection, since that may be about to show a key: the oldest keyless one is closed to make room.
package keyless

import (
	"container/list"
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// grace is how long a connection always has to show its key. It is short, because new connections wait for it during a flood.
const grace = 500 * time.Millisecond

// Limiter counts the keyless connections of one server.
type Limiter struct {
	max int

	mu      sync.Mutex
	oldest  list.List // of arrival
	entries map[net.Conn]*list.Element
}

type arrival struct {
	conn net.Conn
	time time.Time
}

type identifyKey struct{}

// Limit makes server keep at most so many keyless connections. It sets the server's ConnContext and ConnState.
func Limit(server *http.Server, most int) *Limiter {
	l := &Limiter{max: most, entries: map[net.Conn]*list.Element{}}
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		// This runs in the loop that accepts connections, so further ones wait in the kernel.
		for !l.add(conn) {
			time.Sleep(grace / 50)
		}
		return context.WithValue(ctx, identifyKey{}, sync.OnceFunc(func() { l.remove(conn) }))
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			l.remove(conn)
		}
	}
	return l
}

// Identified says that the request of ctx has shown a valid credential. Its connection is not counted
// from then on, since a balancer uses it again, and cannot repeat a call that was cut off on it.
func Identified(ctx context.Context) {
	if identify, limited := ctx.Value(identifyKey{}).(func()); limited {
		identify()
	}
}

// Count returns how many keyless connections are open.
func (l *Limiter) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

// add reports false if there is no room, and even the oldest connection is within its grace.
func (l *Limiter) add(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) >= l.max {
		oldest, _ := l.oldest.Front().Value.(arrival)
		if time.Since(oldest.time) < grace {
			return false
		}
		l.oldest.Remove(l.oldest.Front())
		delete(l.entries, oldest.conn)
		_ = oldest.conn.Close()
	}
	l.entries[conn] = l.oldest.PushBack(arrival{conn, time.Now()})
	return true
}

func (l *Limiter) remove(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry := l.entries[conn]; entry != nil {
		l.oldest.Remove(entry)
		delete(l.entries, conn)
	}
}
