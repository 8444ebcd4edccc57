package member

import (
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"
)

const (
	notesChannel = "toolgate:toolset-sessions"
	noteTimeout  = time.Second

	// listening marks a client that has a stream open for what its members send unasked.
	listening = "listening"
	// attachTime is how long a member's first call waits for that stream to reach the member.
	attachTime = 500 * time.Millisecond
)

// Note is news of one client's session, for every worker.
type Note struct {
	Client    string `json:"client"`
	Changed   string `json:"changed,omitempty"`   // the field of a record
	Attached  string `json:"attached,omitempty"`  // the member that the client's stream has reached
	Cancelled string `json:"cancelled,omitempty"` // the id of a request, as JSON

	// Held names a call that waits for input. With nothing else, the note says that it still is held.
	Held    string `json:"held,omitempty"`
	Retried bool   `json:"retried,omitzero"`
	Reply   []byte `json:"reply,omitzero"` // to the retry, sealed
}

type notes struct {
	mu           sync.Mutex
	subscription *redis.PubSub
	closed       bool
	watchers     map[string]map[*func(Note)]bool // by client
}

// subscribe waits for the first use, so that a worker with no toolsets keeps no connection for them.
func (s *Sessions) subscribe() {
	s.notes.mu.Lock()
	defer s.notes.mu.Unlock()
	if s.notes.subscription != nil || s.notes.closed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), noteTimeout)
	defer cancel()
	subscription := s.redis.Subscribe(ctx, notesChannel)
	_, _ = subscription.Receive(ctx) // after a failure the channel keeps trying
	s.notes.subscription = subscription
	go func() {
		for message := range subscription.Channel() {
			var note Note
			if json.Unmarshal([]byte(message.Payload), &note) == nil {
				s.deliver(note)
			}
		}
	}()
}

// Close ends the subscription to other workers' notes.
func (s *Sessions) Close() {
	s.notes.mu.Lock()
	defer s.notes.mu.Unlock()
	if s.notes.closed = true; s.notes.subscription != nil {
		_ = s.notes.subscription.Close()
	}
}

// publish may fail unnoticed: caches expire, and listeners also look for themselves.
func (s *Sessions) publish(ctx context.Context, note Note) {
	s.cache.Remove(note.Changed)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteTimeout)
	defer cancel()
	if payload, err := json.Marshal(note); err == nil {
		s.redis.Publish(ctx, notesChannel, payload)
	}
}

func (s *Sessions) deliver(note Note) {
	s.cache.Remove(note.Changed)
	s.notes.mu.Lock()
	defer s.notes.mu.Unlock()
	for watcher := range s.notes.watchers[note.Client] {
		(*watcher)(note)
	}
}

// watch has notice called, until stop is, for each note about a client. It must not block.
func (s *Sessions) watch(c Client, notice func(Note)) (stop func()) {
	s.subscribe()
	n := &s.notes
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watchers == nil {
		n.watchers = map[string]map[*func(Note)]bool{}
	}
	if n.watchers[c.Key] == nil {
		n.watchers[c.Key] = map[*func(Note)]bool{}
	}
	n.watchers[c.Key][&notice] = true
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if delete(n.watchers[c.Key], &notice); len(n.watchers[c.Key]) == 0 {
			delete(n.watchers, c.Key)
		}
	}
}

// Listen says that the client has a stream open, until stop is called. changed gets a value when one of its sessions has begun or ended.
func (s *Sessions) Listen(ctx context.Context, c Client) (changed <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	unwatch := s.watch(c, func(note Note) {
		if note.Changed != "" {
			select {
			case signal <- struct{}{}:
			default:
			}
		}
	})
	_ = s.table(c.Org).Save(ctx, []byte("1"), recordLifetime, c.field(listening)) // without it, a first call just does not wait
	return signal, func() {
		unwatch()
		_ = s.table(c.Org).Delete(ctx, c.field(listening))
	}
}

// Cancel ends the client's request with id, if a member of the stateless revisions is working on it.
func (s *Sessions) Cancel(ctx context.Context, c Client, id []byte) {
	s.publish(ctx, Note{Client: c.Key, Cancelled: string(id)})
}

// announce tells of a new session with a member. If the client listens, it waits for that stream to reach
// the member: some send the requests of a call there, and drop them while there is none.
func (s *Sessions) announce(ctx context.Context, c Client, member string) {
	ctx, attached := context.WithTimeout(ctx, attachTime)
	defer attached()
	defer s.watch(c, func(note Note) {
		if note.Attached == member {
			attached()
		}
	})()
	s.publish(ctx, Note{Client: c.Key, Changed: c.field(member)})
	if listens, _ := s.table(c.Org).Load(ctx, c.field(listening)); len(listens[0]) > 0 {
		<-ctx.Done()
	}
}
