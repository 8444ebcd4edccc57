// Package search finds a tool from a request in plain English. It ranks by BM25F over the stems of the words in each
// tool's name, description and arguments, in memory and with no model.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Only this many bytes of a query are read, so that none is slow.
const maxQuerySize = 1024

// How soon a repeated term stops adding to a score: BM25's k1.
const saturation = 1.2

// Document is what is searched of one tool.
type Document struct {
	Name, Description string   // the name is as listed, such as "github_create_issue"
	Arguments         []string // the names of the top-level arguments
}

// Index searches a fixed list of documents. It is safe for concurrent use.
type Index struct {
	names    []string
	postings map[string][]posting // by term
}

// posting is what a term adds to the score of one document.
type posting struct {
	document int
	score    float64
}

// New indexes the documents.
func New(documents []Document) *Index {
	x := &Index{names: make([]string, len(documents)), postings: map[string][]posting{}}
	for i, frequencies := range termFrequencies(documents) {
		x.names[i] = documents[i].Name
		for term, frequency := range frequencies {
			x.postings[term] = append(x.postings[term], posting{i, frequency / (frequency + saturation)})
		}
	}
	for _, postings := range x.postings {
		rarity := math.Log((float64(len(documents)) + 1) / (float64(len(postings)) + 0.5))
		for i := range postings {
			postings[i].score *= rarity
		}
	}
	return x
}

// Find returns the positions of at most limit documents that match the query, best first. A document whose name is the
// query comes first, and documents that match equally well keep their order.
func (x *Index) Find(query string, limit int) []int {
	query = strings.TrimSpace(clip(query, maxQuerySize))
	if query == "" || limit <= 0 {
		return nil
	}
	scores := make([]float64, len(x.names))
	for _, term := range queryTerms(query) {
		for _, p := range x.postings[term.text] {
			scores[p.document] += term.weight * p.score
		}
	}
	var found []int
	for i, name := range x.names {
		switch {
		case name == query:
			scores[i] = math.Inf(1)
		case strings.EqualFold(name, query):
			scores[i] = math.MaxFloat64
		}
		if scores[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found[:min(limit, len(found))]
}
