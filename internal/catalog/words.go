package catalog

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// words splits text at all but letters and digits, without case or accents.
func words(text string) []string {
	plain := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Mn, unicode.Cf) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	return strings.FieldsFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// telling drops the words that any server could have in its name.
func telling(words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "mcp" || word == "server" || word == "remote" })
}

// nameKey makes "GitHub (Remote)" and "github-mcp-server" the same name.
func nameKey(name string) string {
	return strings.Join(telling(words(name)), "")
}

// How well a word stands for what was typed.
const (
	exact      = 1.0
	prefix     = 0.7
	oneTypo    = 0.6
	twoTypos   = 0.4
	prefixTypo = 0.3
)

// The shortest words in which one and two typos are forgiven.
const (
	oneTypoFrom  = 4
	twoTyposFrom = 8
)

// word is a word with the set of its letters, which rules out most pairs without comparing them.
type word struct {
	text    string
	letters uint64
}

func newWord(text string) word {
	w := word{text: text}
	for _, r := range text {
		w.letters |= 1 << (r % 64)
	}
	return w
}

// likeness is how well found stands for the typed word, or 0.
func (typed word) likeness(found word) float64 {
	length, foreign := len(typed.text), bits.OnesCount64(typed.letters&^found.letters)
	longer := len(found.text) - length
	switch {
	case typed.text == found.text:
		return exact
	case strings.HasPrefix(found.text, typed.text):
		return prefix
	case length < oneTypoFrom || foreign > 2 || longer < -2:
		return 0
	case foreign < 2 && longer < 2 && oneTypoApart(typed.text, found.text):
		return oneTypo
	case length >= twoTyposFrom && longer <= 2 && levenshtein.ComputeDistance(typed.text, found.text) <= 2:
		return twoTypos
	case length > oneTypoFrom && foreign < 2 && longer > 0 && oneTypoApart(typed.text, found.text[:length]):
		return prefixTypo
	default:
		return 0
	}
}

// oneTypoApart counts two swapped letters as one typo, which the Levenshtein distance does not.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return swapped || a[1:] == b[1:] || a[1:] == b || a == b[1:]
}
