package risk

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	warnInstructions = "instructions"
	warnInvisible    = "invisible_unicode"
	warnLookalike    = "lookalike_name"
	warnUnreadable   = "unreadable"
)

func warnings(d *definition) []Warning {
	found := []Warning{}
	if d.fault != "" {
		found = append(found, Warning{warnUnreadable, "The definition " + d.fault + ".", quote(d.name)})
	}
	for _, text := range d.texts {
		if at := firstHidden(text); at >= 0 {
			found = append(found, Warning{warnInvisible, "It holds characters that a model reads and a person cannot see.", excerpt(text, at)})
			break
		}
	}
	text := plain(strings.Join(d.texts, " . "))
	spaced := newHaystack(strings.ReplaceAll(text, "_", " ")) // a model reads a parameter's name as words
	for _, rule := range lexicon().instructions {
		if at := rule.Pattern.locate(&spaced); at != nil {
			found = append(found, Warning{warnInstructions, rule.Message, quote(text[at[0]:])})
		}
	}
	if imitatesLatin(clip(d.name, maxQuoteSize*4)) {
		found = append(found, Warning{warnLookalike, "The name has characters that pass for plain Latin letters.", quote(fmt.Sprintf("%+q", clip(d.name, maxQuoteSize)))})
	}
	return found
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// firstHidden returns the offset of the first invisible character that has no honest job, or -1. Emoji and several
// scripts need a joiner, a direction mark or a variation selector after a visible character; a run of them hides data.
func firstHidden(text string) int {
	var previous, base rune
	for i, r := range text {
		if !invisible(r) {
			previous, base = r, r
			continue
		}
		shapes := r >= '\u200c' && r <= '\u200f' || r == '\ufe0e' || r == '\ufe0f'
		foreign := base >= utf8.RuneSelf && !unicode.In(base, unicode.Latin, unicode.Z)
		first := previous == base || previous == '\ufe0f' && r == '\u200d'
		keycap := r == '\ufe0f' && strings.HasPrefix(text[i:], "\ufe0f\u20e3")
		if honest := shapes && foreign && first || keycap; !honest {
			return i
		}
		previous = r
	}
	return -1
}

func excerpt(text string, at int) string {
	start := max(0, at-30)
	for start > 0 && !utf8.RuneStart(text[start]) {
		start--
	}
	return quote(clip(text[start:], 80))
}

// plain reduces text to what a model makes of it: lower case, single spaces, no accents, emphasis or invisible
// characters, lookalikes as the letters they imitate, and Unicode tag characters as the ASCII they encode.
func plain(text string) string {
	const tagOffset = 0xE0000
	lookalikes := lexicon().lookalikes
	out := make([]byte, 0, len(text))
	for _, r := range norm.NFKD.String(text) {
		if r >= tagOffset+' ' && r <= tagOffset+'~' {
			r -= tagOffset
		}
		switch {
		case 'a' <= r && r <= 'z': // most of any text
			out = append(out, byte(r))
		case unicode.IsSpace(r):
			if len(out) > 0 && out[len(out)-1] != ' ' {
				out = append(out, ' ')
			}
		case invisible(r), r == '*', r == '`', r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r):
		case r >= utf8.RuneSelf && lookalikes[r] != "":
			out = append(out, lookalikes[r]...)
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return string(out)
}

// imitatesLatin reports whether a name reads as ASCII and is not. Accents and names in other scripts are honest.
func imitatesLatin(name string) bool {
	foreign := func(r rune) bool { return r >= utf8.RuneSelf }
	disguised := func(r rune) bool { return foreign(r) && !invisible(r) && !unicode.Is(unicode.Mn, r) }
	return strings.ContainsFunc(norm.NFD.String(name), disguised) && !strings.ContainsFunc(plain(name), foreign)
}

var sameShape = strings.NewReplacer("0", "o", "1", "l", "i", "l", "rn", "m", "vv", "w", "_", "", "-", "", ".", "", " ", "")

// warnOfLookalikes marks tools whose names differ only by case, punctuation or characters of one shape. It cannot tell
// the original from the copy, so it marks both and raises neither.
func warnOfLookalikes(tools []Tool) {
	groups := map[string][]int{}
	for i, tool := range tools {
		if nameable(tool.Name) {
			shape := sameShape.Replace(plain(tool.Name))
			groups[shape] = append(groups[shape], i)
		}
	}
	for _, group := range groups {
		if len(group) == 1 {
			continue
		}
		for n, i := range group {
			other := tools[group[(n+1)%len(group)]].Name
			warning := Warning{warnLookalike, "The name can be mistaken for that of another tool on this server.", quote(other)}
			tools[i].Warnings = append(slices.Clip(tools[i].Warnings), warning)
			tools[i].Assessment = tools[i].advised()
		}
	}
}
