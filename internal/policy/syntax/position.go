package syntax

import (
	"strings"
	"unicode/utf8"
)

// Position is a place in a text. Both numbers count from 1, and Column counts characters.
type Position struct {
	Line, Column int
}

// Start is the position of a text's first character.
var Start = Position{Line: 1, Column: 1}

// after returns the position that follows text, when text starts at p.
func (p Position) after(text string) Position {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		p = Position{Line: p.Line + strings.Count(text, "\n"), Column: 1}
		text = text[last+1:]
	}
	p.Column += utf8.RuneCountInString(text)
	return p
}

// LineIndex turns positions into offsets in a text's characters.
type LineIndex struct {
	Chars      []rune
	lineStarts []int
}

// NewLineIndex indexes text.
func NewLineIndex(text string) LineIndex {
	x := LineIndex{Chars: []rune(text), lineStarts: []int{0}}
	for i, r := range x.Chars {
		if r == '\n' {
			x.lineStarts = append(x.lineStarts, i+1)
		}
	}
	return x
}

// Offset takes a position outside the text for its end.
func (x LineIndex) Offset(p Position) int {
	if p.Line < 1 || p.Line > len(x.lineStarts) {
		return len(x.Chars)
	}
	return min(x.lineStarts[p.Line-1]+max(p.Column, 1)-1, len(x.Chars))
}

// LineEnd returns the offset of the first line break at or after offset, or the end of the text.
func (x LineIndex) LineEnd(offset int) int {
	for offset < len(x.Chars) && x.Chars[offset] != '\n' {
		offset++
	}
	return offset
}
