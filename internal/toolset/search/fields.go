package search

import (
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"
)

// Only this many bytes of a field are read, so that no tool is slow to index.
const maxFieldSize = 4096

// field is a part of a document. A word in it counts weight times. lengthPenalty is BM25's b: at 1 a field of twice the
// usual length halves that, and at 0 its length does not matter.
type field struct {
	words                 func(Document) []string
	weight, lengthPenalty float64
}

var fields = []field{
	{words: nameWords, weight: 3, lengthPenalty: 0.75},
	{words: summaryWords, weight: 0.7, lengthPenalty: 0.5},
	{words: descriptionWords, weight: 0.5, lengthPenalty: 0.75},
	{words: argumentWords, weight: 0.3, lengthPenalty: 0.5},
}

// nameWords keeps stop words, which may be all that tells two names apart, as in mouse_up and mouse_down.
func nameWords(d Document) []string {
	return words(clip(d.Name, maxFieldSize))
}

// summaryWords are those of the first sentence, which says what a tool does. The rest often speaks of other tools.
func summaryWords(d Document) []string {
	line, _, _ := strings.Cut(strings.TrimSpace(clip(d.Description, maxFieldSize)), "\n")
	sentence, _, _ := strings.Cut(line, ". ")
	return proseWords(sentence)
}

func descriptionWords(d Document) []string {
	return proseWords(clip(d.Description, maxFieldSize))
}

func argumentWords(d Document) []string {
	var text strings.Builder
	for _, name := range d.Arguments {
		if text.Len() >= maxFieldSize {
			break
		}
		text.WriteString(clip(name, maxFieldSize-text.Len()) + " ")
	}
	return proseWords(text.String())
}

func proseWords(text string) []string {
	return slices.DeleteFunc(words(text), english.IsStopWord)
}

// termFrequencies counts the terms of each document, weighted by the field that they are in and by its length. A word's
// terms are its stem and its group of synonyms.
func termFrequencies(documents []Document) []map[string]float64 {
	frequencies := make([]map[string]float64, len(documents))
	for i := range frequencies {
		frequencies[i] = map[string]float64{}
	}
	stems := stemmer{}
	for _, f := range fields {
		contents, total := make([][]string, len(documents)), 0
		for i, d := range documents {
			contents[i] = f.words(d)
			total += len(contents[i])
		}
		for i, content := range contents {
			relativeLength := float64(len(content)*len(documents)) / float64(max(total, 1))
			weight := f.weight / (1 - f.lengthPenalty + f.lengthPenalty*relativeLength)
			for _, word := range content {
				stem := stems.stem(word)
				frequencies[i][stem] += weight
				if group, ok := synonymGroups[stem]; ok {
					frequencies[i][group] += weight
				}
			}
		}
	}
	return frequencies
}
