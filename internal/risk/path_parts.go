package risk

import (
	"regexp"
	"slices"
	"strings"
)

var (
	plainArgument = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,63}$`)
	// pathPartWord is the last word of an argument that names one thing among many, as a REST path does.
	pathPartWord = regexp.MustCompile(`^(id|uid|uuid|guid|vmid|upid|slug|sha|\w*name|node|host|cluster|namespace|storage|pool|volume|` +
		`container|pod|instance|bucket|database|collection|table|owner|repo|org|organi[sz]ation|project|workspace|tenant|account|user|zone|region)$`)
	// freeFormWords say that a value may rightly hold slashes or spaces, or is sent in a request's body.
	freeFormWords = []string{"path", "url", "uri", "arn", "file", "filename", "branch", "display", "new"}
)

// LooksLikePathPart reports whether a server is likely to paste a string argument into a path, where a value such as
// "100/status/stop#" reaches another operation. It is a guess from words, and has no bearing on a class or a grade.
func LooksLikePathPart(name, description string) bool {
	if !plainArgument.MatchString(name) {
		return false
	}
	words := nameWords(name)
	if len(words) == 0 || !pathPartWord.MatchString(words[len(words)-1]) {
		return false
	}
	firstSentence, _, _ := strings.Cut(clip(description, maxQuoteSize), ". ")
	return !slices.ContainsFunc(append(words, proseWords(firstSentence)...), func(word string) bool { return slices.Contains(freeFormWords, word) })
}
