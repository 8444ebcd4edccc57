package secrets

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An allowlist names what a rule matches and is no secret.
type allowlist struct {
	allowlistSource
	patterns  func() []*regexp.Regexp
	stopWords func() map[[2]byte][]string
}

func newAllowlist(source allowlistSource) allowlist {
	// What else stands on a secret's line must not excuse it: the text's author may not be the secret's owner.
	if source.RegexTarget == "line" || strings.EqualFold(source.Condition, "and") && len(source.Paths) > 0 {
		source.Regexes, source.StopWords = nil, nil
	}
	return allowlist{
		allowlistSource: source,
		patterns: sync.OnceValue(func() (patterns []*regexp.Regexp) {
			for _, expression := range source.Regexes {
				patterns = append(patterns, regexp.MustCompile(expression))
			}
			return patterns
		}),
		stopWords: sync.OnceValue(func() map[[2]byte][]string {
			byStart := map[[2]byte][]string{}
			for _, word := range source.StopWords {
				word = strings.ToLower(word)
				start := [2]byte([]byte(word))
				byStart[start] = append(byStart[start], word)
			}
			return byStart
		}),
	}
}

func (a *allowlist) allows(match, secret []byte) bool {
	if a.holdsStopWord(secret) {
		return true
	}
	target := secret
	if a.RegexTarget == "match" {
		target = match
	}
	return slices.ContainsFunc(a.patterns(), func(p *regexp.Regexp) bool { return p.Match(target) })
}

// holdsStopWord wants the word written as one, in a single letter case after its first letter. Without that, many
// random tokens would hold one by chance.
func (a *allowlist) holdsStopWord(secret []byte) bool {
	if len(a.StopWords) == 0 {
		return false
	}
	byStart, lower, upper := a.stopWords(), bytes.Clone(secret), bytes.Clone(secret)
	for i, c := range secret {
		if 'a' <= c|0x20 && c|0x20 <= 'z' {
			lower[i], upper[i] = c|0x20, c&^0x20
		}
	}
	for i := range len(secret) - 1 {
		for _, word := range byStart[[2]byte(lower[i:])] {
			end := min(len(secret), i+len(word))
			if string(lower[i:end]) == word && (string(secret[i+1:end]) == word[1:] || bytes.Equal(secret[i:end], upper[i:end])) {
				return true
			}
		}
	}
	return false
}

var (
	hashOrUUID = regexp.MustCompile(`^(?i:[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.?$`)
	secretName = regexp.MustCompile(`(?i)(?:passw(?:or)?d|secret|token|(?:api|access|private|secret)[_ -]?key)\W*$`)
)

// isIdentifier reports whether a value is a hash or a UUID under a name such as cache_key, and not one such as api_key.
func isIdentifier(name, value []byte) bool {
	return hashOrUUID.Match(value) && !secretName.Match(name)
}
