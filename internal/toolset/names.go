// Package toolset works out what several servers look like under one URL: the names
// of their tools and prompts, their resources' URIs, and the lists of these. It does no I/O.
package toolset

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

// MaxName is the length of the longest name that every client and model takes.
const MaxName = 64

var unportable = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// Portable reports whether text holds only what a listed name may.
func Portable(text string) bool { return len(text) <= MaxName && !unportable.MatchString(text) }

// Member is a server in a toolset, with the tools that it has.
type Member struct {
	model.ToolsetMember
	Has []model.ToolConfig
}

// Entry is a tool or a prompt under its listed name.
type Entry struct {
	Name          string
	Server, Own   string // the server's slug, and its own name for it
	Customization model.Customization

	unaccepted bool
}

// Members returns the toolset's members, the one that was added first at the front.
func Members(t model.Toolset) []model.ToolsetMember {
	return slices.SortedStableFunc(slices.Values(t.Members), func(a, b model.ToolsetMember) int {
		return cmp.Compare(slices.Index(t.Seniority, a.Server), slices.Index(t.Seniority, b.Server))
	})
}

// Tools names the tools that members select, which must be in the order of [Members]. The names depend on
// no grant and no policy, so that a tool has the same one for every agent.
func Tools(members []Member) []Entry {
	var entries []Entry
	for _, m := range members {
		selected := policy.NewPatterns(m.Tools)
		for _, tool := range m.Has {
			if !tool.Gone && (m.Tools == nil || selected.Match(tool.Name)) {
				custom := m.Customize[tool.Name]
				entries = append(entries, Entry{
					Name: cmp.Or(custom.Name, Prefix(m.ToolsetMember)+tool.Name), Server: m.Server, Own: tool.Name,
					Customization: custom, unaccepted: tool.Accepted == "",
				})
			}
		}
	}
	return settleNames(entries)
}

// Prefix is what the names of a member's tools and prompts start with.
func Prefix(m model.ToolsetMember) string {
	if m.Prefix != nil {
		return *m.Prefix
	}
	return m.Server + "_"
}

// settleNames gives a name that is claimed twice to an admin's choice, or else to the earliest member.
// A tool that nobody has accepted comes last, so that a server cannot take over another's name by adding one.
func settleNames(entries []Entry) []Entry {
	taken := make(map[string]bool, len(entries))
	var rest []*Entry
	for rank := range 3 {
		for i := range entries {
			switch e := &entries[i]; {
			case e.rank() != rank:
			case Portable(e.Name) && !taken[e.Name]:
				taken[e.Name] = true
			default:
				rest = append(rest, e)
			}
		}
		for _, e := range rest {
			for attempt := 0; attempt == 0 || taken[e.Name]; attempt++ {
				e.Name = withHash(e.Name, fmt.Sprintf("%q %q %d", e.Server, e.Own, attempt))
			}
			taken[e.Name] = true
		}
		rest = nil
	}
	return entries
}

func (e Entry) rank() int {
	switch {
	case e.Customization.Name != "":
		return 0
	case e.unaccepted:
		return 2
	}
	return 1
}

func withHash(name, identity string) string {
	sum := sha256.Sum256([]byte(identity))
	suffix := fmt.Sprintf("_%x", sum[:3])
	name = unportable.ReplaceAllString(name, "_")
	return name[:min(len(name), MaxName-len(suffix))] + suffix
}
