package inspect

import (
	"encoding/hex"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape appends text with its JSON escapes decoded. Unlike a JSON decoder it takes any text and keeps every other
// byte, so that escapedOffsets can lead from a match back to the bytes that spelt it.
func unescape(out, text []byte) []byte {
	n := len(out)
	out = slices.Grow(out, len(text))[:n+len(text)] // no escape is shorter than its character
	for i := 0; i < len(text); {
		if c := text[i]; c != '\\' {
			out[n], n, i = c, n+1, i+1
			continue
		}
		r, size := readEscape(text[i:])
		n, i = n+utf8.EncodeRune(out[n:], r), i+size
	}
	return out[:n]
}

var shortEscapes = [256]byte{'n': '\n', '"': '"', '\\': '\\', 't': '\t', '/': '/', 'r': '\r', 'b': '\b', 'f': '\f'}

// readEscape reads what begins with a backslash. One that begins no escape stands for itself.
func readEscape(text []byte) (r rune, size int) {
	if c := shortEscapes[byteAt(text, 1)]; c != 0 {
		return rune(c), 2
	}
	const unit = len(`\u0000`)
	r, ok := readCodeUnit(text)
	if !ok {
		return '\\', 1
	}
	if !utf16.IsSurrogate(r) {
		return r, unit
	}
	low, _ := readCodeUnit(text[unit:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, unit
	}
	return r, 2 * unit
}

func readCodeUnit(text []byte) (rune, bool) {
	var unit [2]byte
	if len(text) < len(`\u0000`) || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	if _, err := hex.Decode(unit[:], text[2:6]); err != nil {
		return 0, false
	}
	return rune(unit[0])<<8 | rune(unit[1]), true
}

// escapedOffsets turns offsets in unescape's output into offsets in its input. They must be asked for in order.
type escapedOffsets struct {
	text           []byte
	escaped, plain int
}

func (o *escapedOffsets) of(plain int) int {
	for o.plain < plain {
		if o.text[o.escaped] != '\\' {
			o.escaped, o.plain = o.escaped+1, o.plain+1
			continue
		}
		r, size := readEscape(o.text[o.escaped:])
		o.escaped, o.plain = o.escaped+size, o.plain+utf8.RuneLen(r)
	}
	return o.escaped
}
