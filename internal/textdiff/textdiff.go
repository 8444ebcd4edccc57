// Package textdiff shows people what changed, and what they could not otherwise see.
package textdiff

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
)

// Unified returns a unified diff, or "" for equal texts.
func Unified(beforeLabel, afterLabel, before, after string) string {
	return udiff.Unified(beforeLabel, afterLabel, Reveal(before), Reveal(after))
}

// Reveal spells out, as ⟨U+200B⟩, each character that shows as nothing or moves the text around it.
func Reveal(text string) string {
	if !strings.ContainsFunc(text, invisible) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if invisible(r) {
			fmt.Fprintf(&shown, "⟨%U⟩", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func invisible(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	const blankBraille = '\u2800'
	return !unicode.IsPrint(r) || r == blankBraille || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
