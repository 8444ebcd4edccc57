package inspect

import (
	"bytes"
	"errors"
	"strings"
	"sync"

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
	_, err := walk(value, nil, func(f *Field) []span { visit(*f); return nil })
	return err
}

// A server's JSON is read as leniently as any client would read it.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

type walker struct {
	visit   func(*Field) []span // returns its edits of the field's text, in order
	skip    Skip
	current Field
	// These are reused, for each level of JSON inside text.
	names   [maxNesting + 1]Path
	decoded [maxNesting + 1][]byte
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

// walk returns the edits that visit makes of value, in order.
func walk(value []byte, skip Skip, visit func(*Field) []span) ([]span, error) {
	if !jsontext.Value(value).IsValid(lenient...) {
		return nil, errors.New("not a JSON value")
	}
	w := walkers.Get().(*walker)
	w.skip, w.visit = skip, visit
	edits := w.walk(value, 0)
	if len(value) <= 64<<10 { // a walker holds on to what it has read
		walkers.Put(w)
	}
	return edits, nil
}

// walk takes valid JSON, in which a few bytes tell all that it needs. That is several times as fast as a decoder's tokens.
func (w *walker) walk(value []byte, level int) (edits []span) {
	names := w.names[level][:0] // one for each open object
	for at := 0; at < len(value); {
		start, c := at, value[at]
		switch at++; {
		case c == '{':
			names = append(names, nil)
			continue
		case c == '}':
			names = names[:len(names)-1]
			continue
		case c == '"':
			for ; value[at] != '"'; at++ {
				if value[at] == '\\' {
					at++
				}
			}
			at++
		case c == '-' || isDigit(c):
			for at < len(value) && (isDigit(value[at]) || strings.IndexByte(".eE+-", value[at]) >= 0) {
				at++
			}
		default:
			continue
		}
		for _, e := range w.field(value[start:at], isFollowedByColon(value[at:]), names, level) {
			edits = append(edits, span{start + e.start, start + e.end, e.with})
		}
	}
	w.names[level] = names
	return edits
}

func isFollowedByColon(rest []byte) bool {
	for _, c := range rest {
		if c > ' ' {
			return c == ':'
		}
	}
	return false
}

// field visits a string or a number as it was written, and returns the edits of those bytes. It notes a name in names.
func (w *walker) field(written []byte, isName bool, names Path, level int) (edits []span) {
	f := &w.current
	f.Text, f.Name, f.IsName, f.IsNumber, f.InText = written, nil, isName, written[0] != '"', level > 0
	if !f.IsNumber {
		written = written[1 : len(written)-1]
	}
	if last := len(names) - 1; isName {
		f.Text = decode(nil, written)
		names[last], names = f.Text, names[:last]
	} else if last >= 0 {
		f.Name = names[last]
	}
	if level == 0 {
		if f.Path = names; w.skip != nil && w.skip(names, isName) {
			return nil
		}
	}
	if f.IsNumber {
		return w.visit(f)
	}
	if !isName {
		if f.Text = decode(w.decoded[level][:0], written); len(f.Text) != len(written) {
			w.decoded[level] = f.Text
		}
	}
	if level < maxNesting && !isName && isJSON(f.Text) {
		edits = w.walk(f.Text, level+1)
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
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) < len(`[0]`) {
		return false
	}
	first, last := trimmed[0], trimmed[len(trimmed)-1]
	return (first == '{' && last == '}' || first == '[' && last == ']' || first == '"' && last == '"') && jsontext.Value(text).IsValid(lenient...)
}
