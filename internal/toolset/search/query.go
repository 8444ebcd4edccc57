package search

import (
	"slices"

	"github.com/kljensen/snowball/english"
)

const (
	// A stop word can only match a name, and is there to part tools that otherwise tie.
	stopWordWeight = 0.2
	// The share of a word's weight that any of its synonyms earns. The word itself also earns the rest.
	synonymShare = 0.75
	// Two words that a tool runs together count for more than either alone.
	joinedWeight = 1.5
)

// queryTerm is a term to look for, and how much it counts.
type queryTerm struct {
	text   string
	weight float64
}

// queryTerms gives each term once, so that a repeated word does not outweigh the others.
func queryTerms(query string) []queryTerm {
	var terms []queryTerm
	add := func(text string, weight float64) {
		if !slices.ContainsFunc(terms, func(t queryTerm) bool { return t.text == text }) {
			terms = append(terms, queryTerm{text, weight})
		}
	}
	stems, previous := stemmer{}, ""
	for _, word := range words(query) {
		stem := stems.stem(word)
		switch group, ok := synonymGroups[stem]; {
		case ok:
			add(stem, 1-synonymShare)
			add(group, synonymShare)
		case english.IsStopWord(word):
			add(stem, stopWordWeight)
		default:
			add(stem, 1)
		}
		// Names run words together: "key vault" is to find keyvault.
		if previous != "" && !english.IsStopWord(previous) {
			add(stems.stem(previous+word), joinedWeight)
		}
		previous = word
	}
	return terms
}
