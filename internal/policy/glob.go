package policy

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// patterns is a set of exact names and globs.
type patterns struct {
	exact map[string]bool
	globs []string
}

func newPatterns(names []string) patterns {
	ps := patterns{exact: make(map[string]bool)}
	for _, name := range names {
		if IsGlob(name) {
			ps.globs = append(ps.globs, name)
		} else {
			ps.exact[name] = true
		}
	}
	return ps
}

func (ps *patterns) match(name string) bool {
	return ps.exact[name] || slices.ContainsFunc(ps.globs, func(glob string) bool { return matchGlob(glob, name) })
}

// IsGlob reports whether a policy reads name as a pattern.
func IsGlob(name string) bool {
	return strings.ContainsAny(name, "*?")
}

func countLiterals(glob string) int {
	return utf8.RuneCountInString(glob) - strings.Count(glob, "*") - strings.Count(glob, "?")
}

// matchGlob gives a meaning to * and ? alone. path.Match would stop * at a slash and read brackets and backslashes,
// all of which a tool's name may hold. Only the latest * is ever retried, so the work cannot grow exponentially.
func matchGlob(glob, name string) bool {
	g, n := 0, 0
	afterStar, retryAt := -1, 0
	for n < len(name) {
		switch {
		case g < len(glob) && glob[g] == '*':
			g++
			afterStar, retryAt = g, n
		case g < len(glob) && glob[g] == '?':
			g++
			n += runeSize(name[n:])
		case g < len(glob) && glob[g] == name[n]:
			g++
			n++
		case afterStar >= 0:
			retryAt += runeSize(name[retryAt:])
			g, n = afterStar, retryAt
		default:
			return false
		}
	}
	return strings.TrimLeft(glob[g:], "*") == ""
}

func runeSize(s string) int {
	_, size := utf8.DecodeRuneInString(s)
	return size
}

var everyone = patterns{globs: []string{"*"}}

// within reports whether wider, which may be nil, surely matches all that ps does.
func (ps *patterns) within(wider *patterns) bool {
	if wider == nil {
		return false
	}
	for name := range ps.exact {
		if !wider.match(name) {
			return false
		}
	}
	return !slices.ContainsFunc(ps.globs, func(glob string) bool {
		// Without a ?, only a * can match the wildcards in glob, and it would match whatever they stand for.
		return !slices.ContainsFunc(wider.globs, func(w string) bool { return w == glob || !strings.Contains(w, "?") && matchGlob(w, glob) })
	})
}

// plus adds other's names and globs to ps, which may be nil.
func (ps *patterns) plus(other *patterns) *patterns {
	if ps == nil {
		ps = new(newPatterns(nil))
	}
	maps.Copy(ps.exact, other.exact)
	ps.globs = append(ps.globs, other.globs...)
	return ps
}
