package risk

import (
	"regexp"
	"slices"
	"strings"
)

// pattern is a regular expression that is tried only on text that holds one of its cues, which is far cheaper.
type pattern struct {
	Cues   []string       `yaml:"cues"`
	Regexp *regexp.Regexp `yaml:"pattern"`
}

func (p pattern) locate(in *haystack) []int {
	if !slices.ContainsFunc(p.Cues, in.contains) {
		return nil
	}
	return p.Regexp.FindStringIndex(in.text)
}

const trigramBits = 13

// haystack is a text that many cues are looked for in. It notes which runs of three bytes may occur, so that most cues
// are ruled out without another pass over the text.
type haystack struct {
	text     string
	trigrams [1 << trigramBits / 64]uint64
}

func newHaystack(text string) haystack {
	h := haystack{text: text}
	for i := range len(text) - 2 {
		bit := trigram(text[i:])
		h.trigrams[bit/64] |= 1 << (bit % 64)
	}
	return h
}

func (h *haystack) contains(cue string) bool {
	for i := range len(cue) - 2 {
		if bit := trigram(cue[i:]); h.trigrams[bit/64]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return strings.Contains(h.text, cue)
}

// trigram hashes the first three bytes of s by Fibonacci hashing.
func trigram(s string) uint32 {
	return (uint32(s[2]) | uint32(s[1])<<8 | uint32(s[0])<<16) * 0x9E3779B1 >> (32 - trigramBits)
}
