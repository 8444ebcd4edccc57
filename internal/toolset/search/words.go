package search

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// stemmer remembers the stems that it has found, since tools repeat few words many times.
type stemmer map[string]string

func (s stemmer) stem(word string) string {
	stem, ok := s[word]
	if !ok {
		stem = english.Stem(word, true)
		s[word] = stem
	}
	return stem
}

// words splits text at all but letters and digits, without case or accents. A word in camel case is given both whole
// and in parts, since "GitHub" is asked for as one word and "createIssue" as two.
func words(text string) []string {
	plain := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Mn, unicode.Cf) {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	var words []string
	for word := range strings.FieldsFuncSeq(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words = append(words, strings.ToLower(word))
		if parts := camelParts(word); len(parts) > 1 {
			words = append(words, parts...)
		}
	}
	return words
}

// camelParts splits a word before each capital that follows a small letter, into lower-case parts.
func camelParts(word string) []string {
	var parts []string
	start, afterLower := 0, false
	for i, r := range word {
		if afterLower && unicode.IsUpper(r) {
			parts, start = append(parts, strings.ToLower(word[start:i])), i
		}
		afterLower = unicode.IsLower(r)
	}
	return append(parts, strings.ToLower(word[start:]))
}

// clip may cut through a character, whose remains then end the last word.
func clip(text string, size int) string {
	return text[:min(len(text), size)]
}
