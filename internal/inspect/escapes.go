package inspect

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescape appends text with its JSON escapes decoded. Unlike a JSON decoder it takes any text and keeps every other
// byte, so that escapedOffsets can lead from a match back to the bytes that spelt it.
func unescape(out, text []byte) []byte {
	for {
		plain := bytes.IndexByte(text, '\\')
		if plain < 0 {
			return append(out, text...)
		}
		r, size := readEscape(text[plain:])
		out, text = utf8.AppendRune(append(out, text[:plain]...), r), text[plain+size:]
	}
}

// readEscape reads what begins with a backslash. One that begins no escape stands for itself.
func readEscape(text []byte) (r rune, size int) {
	if len(text) >= 2 {
		if i := strings.IndexByte(`n"\t/rbf`, text[1]); i >= 0 {
			return rune("\n\"\\\t/\r\b\f"[i]), 2
		}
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
