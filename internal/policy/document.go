package policy

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	textunicode "golang.org/x/text/encoding/unicode"
)

const msgTooLarge = "the policy is larger than 1 MiB"

// document is a policy's text and the values in it.
type document struct {
	text   string // UTF-8, with LF line ends
	root   *node
	isJSON bool

	// What an edit needs to know of YAML text.
	comments []comment
	aliases  []alias
	end      position // of the ... marker, if there is one
}

// comment runs to the end of its line.
type comment struct {
	line int
	text string // with its #
}

type alias struct {
	name       string
	at, anchor position
	value      *node
}

func readDocument(src []byte) (*document, error) {
	text, err := decodeText(src)
	if err != nil {
		return nil, err
	}
	doc := &document{text: text}
	// The YAML scanner stumbles on some JSON, such as a line break before a colon, so JSON has its own reader.
	if doc.isJSON = jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)); doc.isJSON {
		doc.root, err = readJSON(text)
	} else {
		err = doc.readYAML()
	}
	return doc, err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText undoes what editors do to a file: byte order marks, UTF-16 and other line ends.
func decodeText(src []byte) (string, error) {
	if len(src) > MaxSize {
		return "", errorAt(origin, msgTooLarge)
	}
	order, isUTF16 := detectUTF16(src)
	if isUTF16 {
		var err error
		if src, err = textunicode.UTF16(order, textunicode.UseBOM).NewDecoder().Bytes(src); err != nil {
			return "", errorAt(origin, "the text is not valid UTF-16; save it as UTF-8")
		}
	}
	text := lineEnds.Replace(strings.TrimLeft(string(src), "\ufeff"))
	if len(text) > MaxSize {
		return "", errorAt(origin, msgTooLarge)
	}
	for i, r := range text {
		switch {
		// The UTF-16 decoder puts U+FFFD in place of what it cannot read.
		case r == utf8.RuneError && (isUTF16 || runeSize(text[i:]) == 1):
			return "", errorAt(origin.after(text[:i]), "the text is not valid UTF-8 or UTF-16; save it as UTF-8")
		case r < ' ' && r != '\n' && r != '\t':
			return "", errorAt(origin.after(text[:i]), "the text holds the control character %U; remove it, and save as UTF-8", r)
		}
	}
	return text, nil
}

// detectUTF16 goes by the byte order mark, or else by the zero half of an ASCII first character.
func detectUTF16(src []byte) (textunicode.Endianness, bool) {
	switch {
	case len(src) < 2:
		return textunicode.BigEndian, false
	case bytes.HasPrefix(src, []byte{0xff, 0xfe}), src[1] == 0:
		return textunicode.LittleEndian, true
	default:
		return textunicode.BigEndian, bytes.HasPrefix(src, []byte{0xfe, 0xff}) || src[0] == 0
	}
}

// after returns the position that follows text, when text starts at p.
func (p position) after(text string) position {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		p = position{line: p.line + strings.Count(text, "\n"), column: 1}
		text = text[last+1:]
	}
	p.column += utf8.RuneCountInString(text)
	return p
}

// grid turns positions into offsets in a text's characters.
type grid struct {
	chars      []rune
	lineStarts []int
}

func newGrid(text string) grid {
	g := grid{chars: []rune(text), lineStarts: []int{0}}
	for i, r := range g.chars {
		if r == '\n' {
			g.lineStarts = append(g.lineStarts, i+1)
		}
	}
	return g
}

// offset takes a position outside the text for its end.
func (g grid) offset(p position) int {
	if p.line < 1 || p.line > len(g.lineStarts) {
		return len(g.chars)
	}
	return min(g.lineStarts[p.line-1]+max(p.column, 1)-1, len(g.chars))
}

// lineEnd returns the offset of the first line break at or after offset, or the end of the text.
func (g grid) lineEnd(offset int) int {
	for offset < len(g.chars) && g.chars[offset] != '\n' {
		offset++
	}
	return offset
}
