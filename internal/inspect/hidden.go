package inspect

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// findHidden finds runs of characters that a model reads and a person does not see.
func findHidden(text []byte) (matches []span) {
	for i := 0; i < len(text) && !enough(matches); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		end := i
		r, size := utf8.DecodeRune(text[i:])
		for isInvisible(r) {
			end += size
			r, size = utf8.DecodeRune(text[end:])
		}
		if end > i {
			if before, _ := utf8.DecodeLastRune(text[:i]); !shapesText(before, string(text[i:end]), r, i == 0) {
				matches = append(matches, between(i, end))
			}
		}
		i = end + size
	}
	return matches
}

// isInvisible leaves out ASCII's control characters, which are common in a terminal's output.
func isInvisible(r rune) bool {
	switch {
	case r < '\u00ad', r > '\u00ad' && r < '\u034f', r > '\u3164' && r < '\ufe00': // most text needs no table
		return false
	case unicode.Is(unicode.Cf, r):
		return !unicode.Is(unicode.Prepended_Concatenation_Mark, r)
	}
	return unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// flagTags spell England, Scotland and Wales after a black flag, the only use of tag characters in emoji.
var flagTags = []string{
	"\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// shapesText reports whether a run of invisible characters does what emoji, hyphenation or a script need it for.
func shapesText(before rune, run string, after rune, atStart bool) bool {
	needsShaping := func(r rune) bool {
		return r >= utf8.RuneSelf && r != utf8.RuneError && !unicode.In(r, unicode.Latin, unicode.Z)
	}
	switch run {
	case "\u00ad", "\u200e", "\u200f", "\u061c": // a soft hyphen, and marks of direction that reorder no letters
		return true
	case "\ufeff":
		return atStart
	case "\ufe0f":
		return needsShaping(before) || after == '\u20e3'
	case "\ufe0f\u200d", "\ufe0e", "\u200b", "\u200c", "\u200d":
		return needsShaping(before)
	}
	if r, size := utf8.DecodeRuneInString(run); size == len(run) && unicode.Is(unicode.Variation_Selector, r) {
		return unicode.In(before, unicode.Han, unicode.Mongolian)
	}
	return before == '\U0001F3F4' && slices.Contains(flagTags, run)
}
