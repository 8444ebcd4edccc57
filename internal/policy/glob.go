package policy

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Patterns is a set of exact names and globs.
type Patterns struct {
	Exact map[string]bool
	Globs []string
}

// NewPatterns sorts names into exact ones and globs.
func NewPatterns(names []string) Patterns {
	ps := Patterns{Exact: make(map[string]bool)}
	for _, name := range names {
		if IsGlob(name) {
			ps.Globs = append(ps.Globs, name)
		} else {
			ps.Exact[name] = true
		}
	}
	return ps
}

// Match reports whether name is in the set, or matches one of its globs.
func (ps *Patterns) Match(name string) bool {
	return ps.Exact[name] || slices.ContainsFunc(ps.Globs, func(glob string) bool { return MatchGlob(glob, name) })
}

// IsGlob reports whether a policy reads name as a pattern.
func IsGlob(name string) bool {
	return strings.ContainsAny(name, "*?")
}

func countLiterals(glob string) int {
	return utf8.RuneCountInString(glob) - strings.Count(glob, "*") - strings.Count(glob, "?")
}

// MatchGlob gives a meaning to * and ? alone. path.Match would stop * at a slash and read brackets and backslashes,
// all of which a tool's name may hold. Only the latest * is ever retried, so the work cannot grow exponentially.
func MatchGlob(glob, name string) bool {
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
