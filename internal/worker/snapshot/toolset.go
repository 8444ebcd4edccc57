package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/toolset"
)

// Toolset is a toolset, or all of an organisation's servers, with the names of its tools. Those are worked out at its first use.
type Toolset struct {
	model.Toolset
	members []model.ToolsetMember // the earliest first
	has     map[string]bool
	names   func() toolNames
}

type toolNames struct {
	entries []toolset.Entry
	byName  map[string]*toolset.Entry
	digest  Fingerprint
}

// Toolset returns the toolset with slug, or nil. The empty slug is that of all the organisation's servers.
func (o *Org) Toolset(slug string) *Toolset { return o.toolsets[slug] }

// Has reports whether the server with slug is a member.
func (t *Toolset) Has(slug string) bool { return t.has[slug] }

// Members returns the members in the order of their lists. The caller must not change them.
func (t *Toolset) Members() []model.ToolsetMember { return t.members }

// Find finds a tool by its listed name.
func (t *Toolset) Find(name string) (toolset.Entry, bool) {
	if entry := t.names().byName[name]; entry != nil {
		return *entry, true
	}
	return toolset.Entry{}, false
}

func newToolset(stored model.Toolset, members []model.ToolsetMember, servers map[string]*Server) *Toolset {
	t := &Toolset{Toolset: stored, has: map[string]bool{}}
	var tables []toolTable
	for _, m := range members {
		if server := servers[m.Server]; server != nil {
			t.members, t.has[m.Server], tables = append(t.members, m), true, append(tables, server.tools)
		}
	}
	t.names = sync.OnceValue(func() toolNames {
		named := make([]toolset.Member, len(t.members))
		for i, m := range t.members {
			named[i] = toolset.Member{ToolsetMember: m, Has: tables[i].all()}
		}
		names := toolNames{entries: toolset.Tools(named), byName: map[string]*toolset.Entry{}}
		for i := range names.entries {
			names.byName[names.entries[i].Name] = &names.entries[i]
		}
		names.digest = digest(t, names.entries)
		return names
	})
	return t
}

// Alone returns a toolset of this one server, by which its last scan can be listed.
func (s *Server) Alone() *Toolset {
	alone := model.Toolset{ID: s.ID, Listing: model.ListFull, Members: []model.ToolsetMember{{Server: s.Slug, Prefix: new("")}}}
	return newToolset(alone, alone.Members, map[string]*Server{s.Slug: s})
}

// setToolsets keeps those of previous if config touches no server and no toolset.
func (o *Org) setToolsets(previous *Org, config model.OrgConfig) {
	kept := outside(config.Scope, previous.toolsets, func(t *Toolset) uuid.UUID { return t.ID })
	if !config.Scope.All() && len(config.Servers)+len(config.Toolsets) == 0 && len(o.servers) == len(previous.servers) && kept[""] != nil {
		o.toolsets = kept
		return
	}
	delete(kept, "")
	stored := config.Toolsets
	for _, t := range kept {
		stored = append(stored, t.Toolset)
	}
	o.toolsets = map[string]*Toolset{"": o.allServers()}
	for _, t := range stored {
		o.toolsets[t.Slug] = newToolset(t, toolset.Members(t), o.servers)
	}
}

func (o *Org) allServers() *Toolset {
	all := model.Toolset{ID: o.ID, Slug: model.AllServers, Listing: model.ListFull}
	var members []model.ToolsetMember
	for _, server := range slices.SortedFunc(maps.Values(o.servers), func(a, b *Server) int {
		return cmp.Or(a.created.Compare(b.created), strings.Compare(a.Slug, b.Slug))
	}) {
		members, all.ClientOAuth = append(members, model.ToolsetMember{Server: server.Slug}), all.ClientOAuth || server.ClientOAuth
	}
	return newToolset(all, members, o.servers)
}
