package argschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// The weights of a schema's parts. Any object or boolean may be a subschema, which holds its own location as text.
const (
	subschemaWeight = 800
	locationWeight  = 4 // for each byte
	tokenWeight     = 32
)

// weigh returns what a schema will weigh, apart from its patterns. It refuses one that is not safe to compile.
func weigh(text jsontext.Value) (weight int, _ error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return weight, nil
		}
		if err != nil {
			return weight, errors.New("it is not JSON with one reading")
		}
		switch kind := token.Kind(); {
		case kind == '{' || kind == 't' || kind == 'f':
			weight += subschemaWeight + locationWeight*len(decoder.StackPointer())
		case kind == '0' && wire.CheckUnambiguous([]byte(token.String())) != nil:
			return weight, errors.New("it holds a number that is out of range")
		case kind == '0':
			weight += numberCost(token.String())
		default:
			weight += tokenWeight + len(token.String())
		}
		if weight > MaxWeight || decoder.StackDepth() > wire.MaxDepth {
			return weight, errTooLarge
		}
	}
}

// decode reads JSON into the form that the library takes.
func decode(text jsontext.Value, number func(string) string) (any, error) {
	return decodeValue(jsontext.NewDecoder(bytes.NewBuffer(text)), number)
}

func decodeValue(decoder *jsontext.Decoder, number func(string) string) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		for decoder.PeekKind() != '}' {
			if token, err = decoder.ReadToken(); err != nil {
				return nil, err
			}
			name := token.String()
			if object[name], err = decodeValue(decoder, number); err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return object, err
	case '[':
		array := []any{}
		for decoder.PeekKind() != ']' {
			element, err := decodeValue(decoder, number)
			if err != nil {
				return nil, err
			}
			array = append(array, element)
		}
		_, err = decoder.ReadToken()
		return array, err
	case '0':
		return json.Number(number(token.String())), nil
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, nil
	}
}

// exactly keeps a number's value. It respells zero, whose exponent may be more than math/big can read.
func exactly(number string) string {
	if mantissa, _, _ := strings.Cut(strings.ToLower(number), "e"); !strings.ContainsAny(mantissa, "123456789") {
		return "0"
	}
	return number
}

// mayRound reports whether a server could drop some of a fraction's digits: a float64 is sure to keep only 15.
func mayRound(number string) bool {
	return len(number) > 15 && strings.ContainsAny(number, ".eE")
}

// rounded gives a number as most servers read it.
func rounded(number string) string {
	if !mayRound(number) {
		return exactly(number)
	}
	value, _ := strconv.ParseFloat(number, 64) // the wire package has refused what is out of range
	return strconv.FormatFloat(value, 'g', -1, 64)
}
