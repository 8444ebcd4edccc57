package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/toolset"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	// maxViewBytes bounds the views that a worker keeps. Definitions are large, so they are not in a snapshot.
	maxViewBytes = 256 << 20
	viewOverhead = 4 << 10
)

// Fingerprint differs between two views, or two versions of a server, if their lists may.
type Fingerprint [sha256.Size]byte

// fingerprint covers all of a server that a toolset lists.
func fingerprint(s *Server, stored model.ServerConfig) Fingerprint {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%s %x %s %t %t\n", s.ID, s.Hidden, stored.OffersHash, s.hasResources, s.PerPerson)
	for _, tool := range stored.Tools {
		_, _ = fmt.Fprintf(sum, "%q %s %t %t\n", tool.Name, tool.Hash, tool.Accepted == "", tool.Gone)
	}
	for _, method := range []string{wire.MethodToolsList, wire.MethodPromptsList, wire.MethodResourcesList, wire.MethodTemplatesList} {
		decision := s.Policy.DecideMethod(method)
		_, _ = fmt.Fprintln(sum, decision.Action.Strictness() > 0 && !decision.Shadow)
	}
	return Fingerprint(sum.Sum(nil))
}

// Fingerprint is that of the view of a caller who may use these of the toolset's members.
func (t *Toolset) Fingerprint(visible []*Server) Fingerprint {
	sum, names := sha256.New(), t.names()
	sum.Write(names.digest[:])
	for _, server := range visible {
		sum.Write(server.lists[:])
	}
	return Fingerprint(sum.Sum(nil))
}

// digest covers how a toolset names and shows its members' tools.
func digest(t *Toolset, entries []toolset.Entry) Fingerprint {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, t.ID, t.Listing)
	_ = json.MarshalWrite(sum, t.Toolset.Members, json.Deterministic(true)) // they were read from JSON
	for _, e := range entries {
		if e.Name != e.Server+"_"+e.Own {
			_, _ = fmt.Fprintf(sum, "%q %q %q\n", e.Name, e.Server, e.Own)
		}
	}
	return Fingerprint(sum.Sum(nil))
}

// views holds the most recently used.
type views struct {
	loading singleflight.Group
	mu      sync.Mutex
	recent  *simplelru.LRU[Fingerprint, *toolset.View]
	bytes   int
}

func (v *views) get(key Fingerprint) (*toolset.View, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.recent == nil {
		v.recent, _ = simplelru.NewLRU(math.MaxInt, func(_ Fingerprint, old *toolset.View) { v.bytes -= old.Size + viewOverhead })
	}
	return v.recent.Get(key)
}

func (v *views) add(key Fingerprint, view *toolset.View) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.recent.Remove(key)
	v.recent.Add(key, view)
	for v.bytes += view.Size + viewOverhead; v.bytes > maxViewBytes && v.recent.Len() > 1; {
		v.recent.RemoveOldest()
	}
}

// View returns what a caller who may use these of a toolset's members sees. It reads PostgreSQL unless an equal view is at hand.
func (c *Cache) View(ctx context.Context, org *Org, t *Toolset, visible []*Server) (*toolset.View, error) {
	key := t.Fingerprint(visible)
	if view, found := c.views.get(key); found {
		return view, nil
	}
	loaded, err, _ := c.views.loading.Do(string(key[:]), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout)
		defer cancel()
		view, err := c.loadView(ctx, org, t, visible)
		if err == nil {
			c.views.add(key, view)
		}
		return view, err
	})
	view, _ := loaded.(*toolset.View)
	return view, err
}

func (c *Cache) loadView(ctx context.Context, org *Org, t *Toolset, visible []*Server) (*toolset.View, error) {
	ids, bySlug := make([]uuid.UUID, len(visible)), map[string]*Server{}
	for i, server := range visible {
		ids[i], bySlug[server.Slug] = server.ID, org.Server(server.Slug) // not as it is for one person, since views are shared
	}
	listed, err := c.Source.Listed(ctx, org.ID, ids)
	if err != nil {
		return nil, err
	}
	var members []toolset.Visible
	for _, m := range t.members {
		server := bySlug[m.Server]
		if server == nil {
			continue
		}
		// A definition may be newer than the snapshot, so it is judged by its own hash.
		own := listed[server.ID]
		if server.PerPerson {
			own.Resources = nil // they are those of the account that scans
		}
		members = append(members, toolset.Visible{
			ToolsetMember: m, Listed: own, HasResources: server.hasResources, Policy: server.Policy,
			Tool: func(name string) policy.Tool { return server.Listed(name, model.Pin(own.Tools[name])) },
		})
	}
	return toolset.NewView(t.Listing, t.names().entries, members), nil
}
