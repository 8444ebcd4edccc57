// Package search finds a tool from a request in plain English. It ranks by BM25F over the stems of the words in each
// tool's name, description and arguments, in memory and with no model.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Only this many bytes are read, so that no text can make indexing or searching slow.
const (
	maxQuerySize = 1024
	maxFieldSize = 4096
)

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

// field is a part of a document. A term in it counts as weight terms. lengthPenalty is BM25's b: at 1 a field of twice
// the usual length halves that, and at 0 its length does not matter.
type field struct {
	text                  func(Document) string
	weight, lengthPenalty float64
}

var fields = []field{
	{func(d Document) string { return d.Name }, 3, 0.75},
	{func(d Document) string { return d.Description }, 1, 0.75},
	{func(d Document) string { return strings.Join(d.Arguments[:min(len(d.Arguments), maxArguments)], " ") }, 0.3, 0.5},
}

const maxArguments = 100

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

// termFrequencies counts the terms of each document, weighted by the field that they are in and by its length.
func termFrequencies(documents []Document) []map[string]float64 {
	frequencies := make([]map[string]float64, len(documents))
	for i := range frequencies {
		frequencies[i] = map[string]float64{}
	}
	stems := stemmer{}
	for _, f := range fields {
		terms, total := make([][]string, len(documents)), 0
		for i, d := range documents {
			terms[i] = stems.terms(clip(f.text(d), maxFieldSize))
			total += len(terms[i])
		}
		average := float64(total) / float64(len(documents))
		for i := range documents {
			for _, term := range terms[i] {
				frequencies[i][term] += f.weight / (1 - f.lengthPenalty + f.lengthPenalty*float64(len(terms[i]))/average)
			}
		}
	}
	return frequencies
}

// Find returns the positions of at most limit documents that match the query, best first. A document whose name is the
// query comes first, and documents that match equally well keep their order.
func (x *Index) Find(query string, limit int) []int {
	query = strings.TrimSpace(clip(query, maxQuerySize))
	if query == "" || limit <= 0 {
		return nil
	}
	scores := make([]float64, len(x.names))
	for _, term := range (stemmer{}).terms(query) {
		for _, p := range x.postings[term] {
			scores[p.document] += p.score
		}
	}
	var found []int
	for i, name := range x.names {
		if name == query {
			scores[i] = math.Inf(1)
		}
		if scores[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found[:min(limit, len(found))]
}
