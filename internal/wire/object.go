package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Object is one level of a JSON object. Values stay as the bytes they came in,
// so changing one member cannot round a number or drop a field in another.
type Object []Member

// Member is one name and value of an Object.
type Member struct {
	Name  []byte
	Value jsontext.Value
}

var errNotObject = errors.New("not a JSON object")

// ParseObject splits a JSON object into its members, which point into data.
// It refuses names that repeat at this level in any letter case, and holds
// what lies deeper only to JSON's grammar.
func ParseObject(data []byte) (Object, error) {
	in := newScanner(data, jsontext.AllowInvalidUTF8(true))
	defer in.release()
	if in.PeekKind() != '{' {
		return nil, errNotObject
	}
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	object := make(Object, 0, 4)
	var seen nameSet
	for in.PeekKind() != '}' {
		if len(object) == MaxValues {
			return nil, errTooManyValues
		}
		name, err := in.name()
		if err != nil {
			return nil, err
		}
		if !seen.add(name) {
			return nil, repeatedKey(name)
		}
		value, err := in.value()
		if err != nil {
			return nil, err
		}
		object = append(object, Member{name, value})
	}
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	return object, in.end()
}

// ParseArray splits a JSON array into its elements, which point into data.
func ParseArray(data []byte) ([]jsontext.Value, error) {
	in := newScanner(data, jsontext.AllowInvalidUTF8(true))
	defer in.release()
	if token, err := in.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, errors.New("not a JSON array")
	}
	var elements []jsontext.Value
	for in.PeekKind() != ']' {
		if len(elements) == MaxValues {
			return nil, errTooManyValues
		}
		element, err := in.value()
		if err != nil {
			return nil, err
		}
		elements = append(elements, element)
	}
	return elements, nil
}

// Get returns the value under name, or nil.
func (o Object) Get(name string) jsontext.Value {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Text returns the string under name, and whether there is one.
func (o Object) Text(name string) (string, bool) {
	value := o.Get(name)
	if value.Kind() != '"' {
		return "", false
	}
	text, err := unquote(value)
	return string(text), err == nil
}

// Child returns the object under name, or nil if no well-formed one is there.
func (o Object) Child(name string) Object {
	value := o.Get(name)
	if value.Kind() != '{' {
		return nil
	}
	child, err := ParseObject(value)
	if err != nil {
		return nil
	}
	return child
}

// GetAnyCase is Get as a lenient parser does it, whatever the name's letter case.
func (o Object) GetAnyCase(name string) jsontext.Value {
	for _, member := range o {
		if sameFolded(member.Name, []byte(name)) {
			return member.Value
		}
	}
	return nil
}

// AnyCase is Child, whatever the name's letter case.
func (o Object) AnyCase(name string) Object {
	if value := o.GetAnyCase(name); value.Kind() == '{' {
		child, _ := ParseObject(value)
		return child
	}
	return nil
}

// With returns a copy in which name holds value.
func (o Object) With(name string, value jsontext.Value) Object {
	changed := slices.Clone(o)
	if i := o.index(name); i >= 0 {
		changed[i].Value = value
		return changed
	}
	return append(changed, Member{[]byte(name), value})
}

// Without returns a copy that lacks name.
func (o Object) Without(name string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return string(m.Name) == name })
}

// Bytes encodes the object.
func (o Object) Bytes() jsontext.Value {
	out := []byte{'{'}
	for i, member := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, member.Name) // bad UTF-8 is replaced
		out = append(append(out, ':'), member.Value...)
	}
	return append(out, '}')
}

// CheckSpelling refuses a member that differs from one of names only by letter
// case: some parsers would read it as that name, and others would not.
func (o Object) CheckSpelling(names ...string) error {
	for _, member := range o {
		for _, name := range names {
			if string(member.Name) != name && sameFolded(member.Name, []byte(name)) {
				return fmt.Errorf("the key %q must be spelled %q", member.Name, name)
			}
		}
	}
	return nil
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return string(m.Name) == name })
}

// Array encodes elements as a JSON array.
func Array(elements []jsontext.Value) jsontext.Value {
	out := []byte{'['}
	for i, element := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, element...)
	}
	return append(out, ']')
}

// Quote encodes text as a JSON string.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // bad UTF-8 is replaced
	return quoted
}

func unquote(quoted []byte) ([]byte, error) {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1], nil
	}
	return jsontext.AppendUnquote(nil, quoted)
}

// scanner is a reusable decoder whose values point into the caller's bytes.
type scanner struct {
	jsontext.Decoder
	source bytes.Buffer
	data   []byte
	values int // checked so far
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

// newScanner leaves repeated names to nameSet, whose test is the stricter.
func newScanner(data []byte, utf8 jsontext.Options) *scanner {
	s := scanners.Get().(*scanner)
	s.data, s.source, s.values = data, *bytes.NewBuffer(data), 0
	s.Reset(&s.source, jsontext.AllowDuplicateNames(true), utf8)
	return s
}

func (s *scanner) release() {
	s.data, s.source = nil, bytes.Buffer{}
	s.Reset(&s.source)
	scanners.Put(s)
}

func (s *scanner) value() (jsontext.Value, error) {
	value, err := s.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(s.InputOffset())
	return s.data[end-len(value) : end : end], nil
}

func (s *scanner) name() ([]byte, error) {
	quoted, err := s.value()
	if err != nil {
		return nil, err
	}
	return unquote(quoted)
}

func (s *scanner) end() error {
	if _, err := s.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the JSON value")
	}
	return nil
}
