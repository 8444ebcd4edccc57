package policy

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type jsonReader struct {
	text    string
	decoder *jsontext.Decoder
	offset  int
	at      position // of offset
}

// readJSON lets repeated names through, for flatten to report along with every other fault.
func readJSON(text string) (*node, error) {
	r := jsonReader{
		text:    text,
		decoder: jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true)),
		at:      origin,
	}
	n, err := r.value(1)
	if err != nil {
		return nil, err
	}
	at := r.next()
	if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errorAt(at, "not valid JSON: more text follows the value")
	}
	return n, nil
}

// next returns the position of the token that the decoder will read next.
func (r *jsonReader) next() position {
	start := len(r.text) - len(strings.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:"))
	r.at, r.offset = r.at.after(r.text[r.offset:start]), start
	return r.at
}

func (r *jsonReader) token() (jsontext.Token, error) {
	at := r.next()
	tok, err := r.decoder.ReadToken()
	if err == nil {
		return tok, nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	return tok, errorAt(at, "not valid JSON: %v", err)
}

func (r *jsonReader) value(depth int) (*node, error) {
	tok, err := r.token()
	if err != nil {
		return nil, err
	}
	n := &node{at: r.at}
	switch tok.Kind() {
	case 'n':
	case '[':
		n.kind = kindList
		err = r.members(n, ']', depth)
	case '{':
		n.kind = kindMap
		err = r.members(n, '}', depth)
	default:
		n.kind, n.text, n.quoted = kindScalar, tok.String(), tok.Kind() == '"'
	}
	return n, err
}

func (r *jsonReader) members(n *node, closing jsontext.Kind, depth int) error {
	if depth > maxDepth {
		return errorAt(n.at, msgTooDeep)
	}
	for r.decoder.PeekKind() != closing {
		first, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		if n.kind == kindList {
			n.items = append(n.items, first)
			continue
		}
		if len(first.text) > maxNameSize {
			return errorAt(first.at, msgLongName)
		}
		value, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		n.written = append(n.written, entry{key: first, value: value})
	}
	_, err := r.token()
	return err
}
