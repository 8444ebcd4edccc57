package catalog

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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

var hump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// toolWords are the words of a tool's name, with those in camel case both whole and split.
func toolWords(name string) []string {
	if name == strings.ToLower(name) {
		return words(name)
	}
	return words(name + " " + hump.ReplaceAllString(name, "$1 $2"))
}

// unprefixed is the key of a long tool name without its first word, which is often the product's, or "".
func unprefixed(tool string) string {
	if parts := words(tool); len(parts) > 2 {
		return strings.Join(telling(parts[1:]), "")
	}
	return ""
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
	typos   int // how many are forgiven in it
}

func newWord(text string) word {
	w := word{text: text}
	for _, r := range text {
		w.letters |= 1 << (r % 64)
	}
	switch length := utf8.RuneCountInString(text); {
	case length >= twoTyposFrom:
		w.typos = 2
	case length >= oneTypoFrom:
		w.typos = 1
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
	case typed.typos == 0 || foreign > typed.typos || longer < -2:
		return 0
	case foreign < 2 && longer < 2 && oneTypoApart(typed.text, found.text):
		return oneTypo
	case typed.typos == 2 && longer <= 2 && levenshtein.ComputeDistance(typed.text, found.text) <= 2:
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
