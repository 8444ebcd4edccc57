package analyze

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy"
)

var everyone = policy.Patterns{Globs: []string{"*"}}

// within reports whether wider, which may be nil, surely matches all that ps does.
func within(ps, wider *policy.Patterns) bool {
	if wider == nil {
		return false
	}
	for name := range ps.Exact {
		if !wider.Match(name) {
			return false
		}
	}
	return !slices.ContainsFunc(ps.Globs, func(glob string) bool {
		// Without a ?, only a * can match the wildcards in glob, and it would match whatever they stand for.
		return !slices.ContainsFunc(wider.Globs, func(w string) bool { return w == glob || !strings.Contains(w, "?") && policy.MatchGlob(w, glob) })
	})
}

// union adds other's names and globs to ps, which may be nil.
func union(ps, other *policy.Patterns) *policy.Patterns {
	if ps == nil {
		ps = &policy.Patterns{Exact: map[string]bool{}}
	}
	maps.Copy(ps.Exact, other.Exact)
	ps.Globs = append(ps.Globs, other.Globs...)
	return ps
}
