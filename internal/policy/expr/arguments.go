package expr

import (
	"bytes"
	"errors"
	"reflect"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// omitted stands for a value that a record left out. CEL carries it through every operation that depends on it.
var omitted = types.NewUnknown(0, nil)

func decodeArguments(s *Scope) ref.Val {
	if s.input.Omitted.All {
		return &object{scope: s, partial: true}
	}
	if kind := s.input.Arguments.Kind(); len(s.input.Arguments) == 0 || kind == 'n' {
		return &object{scope: s}
	}
	d := newDecoder(s)
	defer d.release()
	value, err := d.value()
	args, isObject := value.(*object)
	if err != nil || !isObject {
		return faultf("the arguments are not a JSON object with distinct keys")
	}
	if s.input.Omitted.Values {
		for i := range args.values {
			args.values[i] = omitted
		}
	}
	return args
}

type decoder struct {
	jsontext.Decoder
	source bytes.Buffer
	scope  *Scope
	weight uint64 // of all values so far
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(s *Scope) *decoder {
	d := decoders.Get().(*decoder)
	d.source, d.scope, d.weight = *bytes.NewBuffer(s.input.Arguments), s, 0
	d.Reset(&d.source, jsontext.AllowDuplicateNames(true))
	return d
}

func (d *decoder) release() {
	d.source, d.scope = bytes.Buffer{}, nil
	d.Reset(&d.source)
	decoders.Put(d)
}

func (d *decoder) value() (ref.Val, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	d.weight++
	switch token.Kind() {
	case '{':
		return d.object()
	case '[':
		return d.list()
	case '0':
		return parseNumber(token.String()), nil
	case 't', 'f':
		return types.Bool(token.Bool()), nil
	case '"':
		text := token.String()
		if d.weight += uint64(len(text)) / bytesPerStep; d.scope.input.Omitted.Marked(text) {
			return omitted, nil
		}
		return types.String(text), nil
	default:
		return types.NullValue, nil
	}
}

func (d *decoder) list() (ref.Val, error) {
	var elements []ref.Val
	complete := true
	for d.PeekKind() != ']' {
		element, err := d.value()
		if err != nil {
			return nil, err
		}
		// A mark may stand for any number of elements, so even the length is in doubt.
		elements, complete = append(elements, element), complete && !types.IsUnknown(element)
	}
	if _, err := d.ReadToken(); err != nil || !complete {
		return omitted, err
	}
	return types.NewRefValList(types.DefaultTypeAdapter, elements), nil
}

func (d *decoder) object() (ref.Val, error) {
	o, before := &object{scope: d.scope, index: map[string]int{}}, d.weight
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := d.value()
		if err != nil {
			return nil, err
		}
		o.partial = o.partial || d.scope.input.Omitted.Marked(name)
		o.index[wire.FoldCase(name)] = len(o.names)
		if o.names, o.values = append(o.names, name), append(o.values, value); len(o.index) < len(o.names) {
			return nil, errors.New("repeated key")
		}
	}
	o.weight = d.weight - before
	_, err := d.ReadToken()
	return o, err
}

// object is a JSON object in the arguments.
type object struct {
	scope   *Scope
	names   []string
	values  []ref.Val
	index   map[string]int // by folded name
	weight  uint64
	partial bool // the record dropped members
}

// Find fails on a key in another letter case, which some servers would read as this one and others would not.
func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, isText := key.(types.String)
	if !isText {
		return faultf("a key is %s, not a string", kindOf(key)), false
	}
	switch i, found := o.index[wire.FoldCase(string(name))]; {
	case !found:
		o.needsAllMembers()
		return nil, false
	case o.names[i] != string(name):
		return faultf("a key differs only by letter case from the one that is read"), false
	default:
		return o.values[i], true
	}
}

// FindStringKey is asked before Find. Through it, has() is true of a key whose value was omitted.
func (o *object) FindStringKey(name string) (any, bool) {
	return o.Find(types.String(name))
}

func (o *object) needsAllMembers() {
	o.scope.guessed = o.scope.guessed || o.partial
}

func (o *object) Contains(key ref.Val) ref.Val {
	value, found := o.Find(key)
	if !found && value != nil {
		return value
	}
	return types.Bool(found)
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, _ := o.Find(key); value != nil {
		return value
	}
	return faultf("a key is missing")
}

func (o *object) Iterator() traits.Iterator {
	o.needsAllMembers()
	return types.NewStringList(types.DefaultTypeAdapter, o.names).Iterator()
}

func (o *object) Size() ref.Val {
	o.needsAllMembers()
	return types.Int(len(o.names))
}

func (o *object) ConvertToNative(reflect.Type) (any, error) {
	return nil, faultError("an object cannot be converted")
}

func (o *object) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return types.MapType
	}
	return faultf("an object cannot be converted")
}

func (o *object) Equal(other ref.Val) ref.Val { return equal(o, other) }
func (o *object) Type() ref.Type              { return types.MapType }
func (o *object) Value() any                  { return o }
