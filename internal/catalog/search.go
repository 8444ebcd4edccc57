package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// What a match is worth, by where it is.
const (
	inWholeName   = 30
	inWholeTool   = 12
	inName        = 10
	inTool        = 3
	inDescription = 2
)

const (
	// curatedBoost puts a curated entry before the many namesakes that a registry has.
	curatedBoost   = 1.5
	maxQueryWords  = 8
	maxToolMatches = 5
)

// term is a word of the index, with the listings that have it.
type term struct {
	word
	// parts are the listings that have it as a word; wholes, as a name or a tool's name run together.
	parts, wholes []posting
}

type posting struct {
	listing int32
	weight  float32
}

func newVocabulary(listings []Listing) []term {
	var terms []term
	positions := map[string]int{}
	find := func(text string) *term {
		position, known := positions[text]
		if !known {
			position, positions[text] = len(terms), len(terms)
			terms = append(terms, term{word: newWord(text)})
		}
		return &terms[position]
	}
	var current int32
	// Fields are added heaviest first, so a listing's first posting is its best.
	post := func(to *[]posting, weight float32) {
		if n := len(*to); n == 0 || (*to)[n-1].listing != current {
			*to = append(*to, posting{current, weight})
		}
	}
	add := func(text string, weight float32) {
		for _, part := range words(text) {
			post(&find(part).parts, weight)
		}
	}
	for _, l := range listings {
		// Most of a registry is under io.github, which says nothing of the server.
		namespace, short, _ := strings.Cut(strings.TrimPrefix(l.RegistryName, "io.github."), "/")
		for _, name := range []string{l.Name, cmp.Or(short, l.Slug)} {
			post(&find(nameKey(name)).wholes, inWholeName)
			add(name, inName)
		}
		for _, name := range []string{l.Slug, l.RegistryName} {
			post(&find(nameKey(name)).wholes, inWholeName)
		}
		for _, tool := range l.ToolNames {
			post(&find(nameKey(tool)).wholes, inWholeTool)
			add(tool, inTool)
		}
		add(namespace+" "+l.Description, inDescription)
		current++
	}
	return terms
}

// Query is what someone typed.
type Query struct {
	words []word
	whole word
	all   bool
}

// ParseQuery reads a search. A blank one finds everything.
func ParseQuery(text string) Query {
	typed := words(text)
	if rest := telling(typed); len(rest) > 0 {
		typed = rest
	}
	query := Query{whole: newWord(strings.Join(typed, "")), all: strings.TrimSpace(text) == ""}
	for _, text := range typed[:min(len(typed), maxQueryWords)] {
		query.words = append(query.words, newWord(text))
	}
	return query
}

// Hit is a listing that a search found.
type Hit struct {
	*Listing
	score float64
}

// Search returns the listings of the indexes that match, best first. A listing
// matches if it has every word of the query, or all of them run together as a name.
func Search(query Query, indexes ...*Index) []Hit {
	var hits []Hit
	for _, index := range indexes {
		for i, score := range index.scores(query) {
			listing := &index.listings[i]
			if listing.Source.Kind != FromRegistry && !listing.Deprecated {
				score *= curatedBoost
			}
			if score > 0 || query.all {
				hits = append(hits, Hit{listing, score})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.score, a.score) })
	return hits
}

func (x *Index) scores(query Query) []float64 {
	total := make([]float64, len(x.listings))
	if len(query.words) == 0 {
		return total
	}
	for n, typed := range query.words {
		for i, score := range x.bestMatches(typed, func(t *term) []posting { return t.parts }) {
			if score == 0 || n > 0 && total[i] == 0 {
				total[i] = 0
			} else {
				total[i] += score / float64(len(query.words))
			}
		}
	}
	for i, score := range x.bestMatches(query.whole, func(t *term) []posting { return t.wholes }) {
		total[i] += score
	}
	return total
}

// bestMatches returns, for each listing, the worth of its best match for a word.
func (x *Index) bestMatches(typed word, postings func(*term) []posting) []float64 {
	best, terms := make([]float64, len(x.listings)), x.vocabulary()
	for i := range terms {
		found := postings(&terms[i])
		if len(found) == 0 {
			continue
		}
		likeness := typed.likeness(terms[i].word)
		if likeness == 0 {
			continue
		}
		// Of two words that begin as typed, the shorter is the likelier.
		if likeness == prefix {
			likeness -= 0.2 * (1 - float64(len(typed.text))/float64(len(terms[i].text)))
		}
		for _, p := range found {
			best[p.listing] = max(best[p.listing], likeness*float64(p.weight))
		}
	}
	return best
}

// MatchingTools returns the few of a listing's tools whose names best match the query.
func (q Query) MatchingTools(l *Listing) []string {
	scores := map[string]float64{}
	var names []string
	for _, name := range l.ToolNames {
		if scores[name] = q.toolScore(name); scores[name] > 0 {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return names[:min(len(names), maxToolMatches)]
}

func (q Query) toolScore(name string) float64 {
	if len(q.words) == 0 {
		return 0
	}
	parts, weakest := words(name), exact
	for _, typed := range q.words {
		var best float64
		for _, part := range parts {
			best = max(best, typed.likeness(newWord(part)))
		}
		weakest = min(weakest, best)
	}
	return weakest + q.whole.likeness(newWord(nameKey(name)))
}
