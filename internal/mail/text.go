package mail

import (
	"regexp"
	"strconv"
	"strings"
)

const maxQuotedLength = 100

// Quote makes a user's text safe to put in a message's body: it is short, stays on its
// line and between its quotation marks, and holds no URL that could pass for Toolgate's.
func Quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuotedLength {
		text = string(runes[:maxQuotedLength]) + "…"
	}
	return strconv.Quote(strings.ReplaceAll(text, "://", "[:]//"))
}

var (
	// A quoted name or a comment may hold anything, separators included.
	remarks    = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*" *<|\([^()@\n]*\)`)
	separators = regexp.MustCompile(`[,;\s\x{a0}]+`)
)

// SplitAddresses finds the entries of a list as people paste it, from a mail program, a spreadsheet or
// a chat: parted by commas, semicolons, spaces or lines, each bare or as in Name <name@example.com>.
// It drops only names. Any other word is returned, for the caller to accept as an address or refuse.
func SplitAddresses(list string) (entries []string) {
	list = remarks.ReplaceAllStringFunc(list, func(remark string) string {
		if strings.HasSuffix(remark, "<") {
			return " <"
		}
		return " "
	})
	for line := range strings.Lines(list) {
		var words []string
		for _, word := range separators.Split(strings.NewReplacer("<", " <", ">", "> ").Replace(line), -1) {
			if strings.HasPrefix(word, "<") {
				words = withoutName(words)
			}
			if word != "" {
				words = append(words, word)
			}
		}
		for _, word := range words {
			entries = append(entries, strings.TrimPrefix(strings.Trim(word, `<>()"'`), "mailto:"))
		}
	}
	return entries
}

// withoutName drops the words since the last address. Outlook leaves the
// comma of "Surname, Name" unquoted, so a name does not end at a separator.
func withoutName(words []string) []string {
	for len(words) > 0 && !strings.ContainsAny(words[len(words)-1], "@>") {
		words = words[:len(words)-1]
	}
	return words
}
