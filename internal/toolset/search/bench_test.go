package search

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// generatedTools are 2,000 tools of 50 servers. Their words are as unevenly common as those of prose.
func generatedTools() []Document {
	verbs := []string{"get", "list", "create", "update", "delete"}
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 5000)
	word := func() string { return fmt.Sprint("word", zipf.Uint64()) }
	documents := make([]Document, 2000)
	for i := range documents {
		description := make([]string, 50)
		for j := range description {
			description[j] = word()
		}
		description[10] += "."
		documents[i] = Document{
			Name:        fmt.Sprintf("server%d_%s_%s_%s", i%50, verbs[i/50%len(verbs)], word(), word()),
			Description: strings.Join(description, " "),
			Arguments:   []string{word(), word(), word() + "_id"},
		}
	}
	return documents
}

func BenchmarkNew(b *testing.B) {
	documents := generatedTools()
	for b.Loop() {
		New(documents)
	}
}

func BenchmarkFind(b *testing.B) {
	index := New(generatedTools())
	var huge strings.Builder
	for i := range 100_000 {
		fmt.Fprint(&huge, "word", i, " ")
	}
	for _, c := range []struct{ name, query string }{
		{"request", "show the word0 word30 of my server7 word400"},
		{"huge", huge.String()},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if len(index.Find(c.query, 5)) != 5 {
					b.Fatal("found too few tools")
				}
			}
		})
	}
}
