package inspect

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxNesting is how many times over JSON is read from inside a string. Each level reads its text once more.
const maxNesting = 6

// Field is a name, a string or a number in a JSON value. Its bytes are valid only during the call that is given it.
type Field struct {
	// Text is decoded.
	Text []byte
	// Name is that of the nearest member that holds the field. A name has none.
	Name     []byte
	IsName   bool
	IsNumber bool
	// InText is whether the field comes from a string whose text is JSON. That string itself is not visited.
	InText bool
	// Path leads to the field, or to the string whose text holds it.
	Path Path
}

// Path is the names of the members that lead to a place in a value. Arrays add nothing to it.
type Path [][]byte

// Is reports whether the path consists of these names.
func (p Path) Is(names ...string) bool {
	if len(p) != len(names) {
		return false
	}
	for i, name := range names {
		if string(p[i]) != name {
			return false
		}
	}
	return true
}

// Fields visits every name, string and number of a JSON value, in order. A string whose text is a JSON object, array
// or string is read as its fields. It fails if the value is not JSON.
func Fields(value []byte, visit func(Field)) error {
	w := walker{visit: func(f Field) []span { visit(f); return nil }}
	_, err := w.walk(value, 0)
	return err
}

// A server's JSON is read as leniently as any client would read it.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

type walker struct {
	visit func(Field) []span // returns its edits of the field's text, in order
	skip  func(Path) bool
	path  Path
	// One of each for every level of JSON inside text.
	decoders [maxNesting + 1]*jsontext.Decoder
	decoded  [maxNesting + 1][]byte
}

// walk returns the edits of value, in order.
func (w *walker) walk(value []byte, level int) (edits []span, err error) {
	if w.decoders[level] == nil {
		w.decoders[level] = new(jsontext.Decoder)
	}
	in := w.decoders[level]
	in.Reset(bytes.NewBuffer(value), lenient...)
	var names Path // of the open members
	for {
		kind := in.PeekKind()
		within, read := in.StackIndex(in.StackDepth())
		isName := within == '{' && read%2 == 0
		if isName && read > 0 {
			names = names[:len(names)-1]
		}
		if kind != '"' && kind != '0' {
			_, err = in.ReadToken()
		} else if raw, failure := in.ReadValue(); failure != nil {
			err = failure
		} else {
			end := int(in.InputOffset())
			start := end - len(raw)
			f := Field{Text: value[start:end], IsName: isName, IsNumber: kind == '0', InText: level > 0}
			if level == 0 {
				w.path = names
			}
			if !isName && len(names) > 0 {
				f.Name = names[len(names)-1]
			}
			for _, e := range w.field(f, level) {
				edits = append(edits, span{start + e.start, start + e.end, e.with})
			}
			if isName {
				names = append(names, decode(nil, value[start+1:end-1]))
			}
		}
		if err != nil {
			return nil, err
		}
		if in.StackDepth() == 0 {
			if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
				return nil, errors.New("something follows the JSON value")
			}
			return edits, nil
		}
	}
}

// field visits a field whose text is still as it was written, and returns the edits of that text.
func (w *walker) field(f Field, level int) (edits []span) {
	if level == 0 && !f.IsName && w.skip != nil && w.skip(w.path) {
		return nil
	}
	if f.Path = w.path; f.IsNumber {
		return w.visit(f)
	}
	written := f.Text[1 : len(f.Text)-1]
	if f.Text = decode(w.decoded[level][:0], written); len(f.Text) != len(written) {
		w.decoded[level] = f.Text
	}
	if level < maxNesting && !f.IsName && isJSON(f.Text) {
		edits, _ = w.walk(f.Text, level+1) // it is valid
	} else {
		edits = w.visit(f)
	}
	escaped := escapedOffsets{text: written}
	for i, e := range edits {
		edits[i] = span{1 + escaped.of(e.start), 1 + escaped.of(e.end), quoteEscaper.Replace(e.with)}
	}
	return edits
}

var quoteEscaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

// decode returns a string's text, which is appended to buffer if it has escapes.
func decode(buffer, written []byte) []byte {
	if bytes.IndexByte(written, '\\') < 0 {
		return written
	}
	return unescape(buffer, written)
}

func isJSON(text []byte) bool {
	text = bytes.Trim(text, " \t\r\n")
	if len(text) < len(`[0]`) {
		return false
	}
	first, last := text[0], text[len(text)-1]
	return (first == '{' && last == '}' || first == '[' && last == ']' || first == '"' && last == '"') && jsontext.Value(text).IsValid(lenient...)
}
