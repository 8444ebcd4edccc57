package wire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting of objects and arrays in a client's message.
const MaxDepth = 128

// MaxValues is the most values in a client's message, or in one object or array
// of a server's. Each can cost a hundred bytes once it is parsed.
const MaxValues = 1_000_000

var errTooManyValues = fmt.Errorf("it holds more than %d values", MaxValues)

// maxNumberLength keeps exact arithmetic on a number cheap.
const maxNumberLength = 400

// ambiguityError is well-formed JSON that parsers would not all read alike.
type ambiguityError struct {
	text  string
	quote string // the part of text that is the message's own
}

func (e ambiguityError) Error() string { return e.text }

func ambiguous(subject, quote, fault string) error {
	return ambiguityError{text: subject + " " + quote + " " + fault, quote: quote}
}

func repeatedKey(name []byte) error {
	return ambiguous("the key", fmt.Sprintf("%.100q", name), "appears twice in one object (letter case aside)")
}

// CheckUnambiguous accepts one JSON value only if every common parser reads it
// the same way. The policy judges our reading and the server runs its own, so
// any gap between the two would let a forbidden call through.
func CheckUnambiguous(data []byte) error {
	in := newScanner(data, jsontext.AllowInvalidUTF8(false))
	defer in.release()
	if err := in.checkValue(); err != nil {
		return err
	}
	return in.end()
}

func (s *scanner) checkValue() error {
	if s.values++; s.values > MaxValues {
		return errTooManyValues
	}
	kind := s.PeekKind()
	if kind != '{' && kind != '[' {
		value, err := s.value()
		if err == nil && kind == '0' {
			return checkNumber(value)
		}
		return err
	}
	if s.StackDepth() == MaxDepth {
		return ambiguityError{text: fmt.Sprintf("the message is nested more than %d levels deep", MaxDepth)}
	}
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	var seen nameSet
	for next := s.PeekKind(); next != '}' && next != ']'; next = s.PeekKind() {
		if kind == '{' {
			if err := s.checkName(&seen); err != nil {
				return err
			}
		}
		if err := s.checkValue(); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}

func (s *scanner) checkName(seen *nameSet) error {
	name, err := s.name()
	switch {
	case err != nil:
		return err
	case bytes.IndexByte(name, 0) >= 0:
		return ambiguous("the key", fmt.Sprintf("%.100q", name), "holds a NUL, at which some parsers end it")
	case !seen.add(name):
		return repeatedKey(name)
	}
	return nil
}

// checkNumber refuses what one parser reads as infinity or zero and another exactly.
func checkNumber(number []byte) error {
	mantissa := number
	if i := bytes.IndexAny(number, "eE"); i >= 0 {
		mantissa = number[:i]
	} else if len(number) < 300 {
		return nil
	}
	if len(number) <= maxNumberLength {
		value, err := strconv.ParseFloat(string(number), 64)
		if err == nil && (value != 0 || !bytes.ContainsAny(mantissa, "123456789")) {
			return nil
		}
	}
	return ambiguous("the number", fmt.Sprintf("%.40s", number), "is out of range")
}

func isAmbiguity(err error) bool {
	_, ok := errors.AsType[ambiguityError](err)
	return ok
}

// nameSet finds names that repeat, letter case aside. Most objects are small
// enough that it allocates nothing.
type nameSet struct {
	few   [12][]byte
	count int
	many  map[string]struct{}
}

func (s *nameSet) add(name []byte) (isNew bool) {
	if slices.ContainsFunc(s.few[:s.count], func(seen []byte) bool { return sameFolded(seen, name) }) {
		return false
	}
	if s.count < len(s.few) {
		s.few[s.count] = name
		s.count++
		return true
	}
	if s.many == nil {
		s.many = map[string]struct{}{}
	}
	before := len(s.many)
	s.many[FoldCase(string(name))] = struct{}{}
	return len(s.many) > before
}
