package audit

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// What stands in a record in place of what was left out.
const (
	MaskedMark    = "[redacted]"
	TruncatedMark = "…[truncated]"
)

// Long values are cut and their short neighbours kept, since it is the ids and
// amounts that say what a call did.
const (
	maxNameBytes    = 128
	shortValueBytes = 64
	maxElements     = 100
	maxNumberBytes  = 400
	// Masking sees this far past a cut, so that a secret across it is still recognised.
	lookAheadBytes = 1024
)

type bounds struct {
	stringBytes, depth        int
	longValuesUpTo            int // of the record; then only short values
	elementsUpTo, recordBytes int
	dropsMedia                bool
}

var argumentBounds = bounds{stringBytes: 1024, longValuesUpTo: 8 << 10, elementsUpTo: 16 << 10, recordBytes: 32 << 10, depth: 8}

// Redact sets the call's arguments to a copy with secrets masked and size
// capped. arguments is an object that wire.Parse accepted, or nil.
func (c *Call) Redact(arguments jsontext.Value) {
	c.Arguments = (&redactor{Call: c, bounds: argumentBounds}).object(arguments, 1)
}

type redactor struct {
	*Call
	bounds
	size int // of the copy so far, roughly
}

func (r *redactor) value(name string, value jsontext.Value, depth int) jsontext.Value {
	switch kind := value.Kind(); {
	case kind == 'n' || kind == 't' || kind == 'f':
	case isSecretName(name):
		r.Masked, value = true, wire.Quote(MaskedMark)
	case kind == '"':
		value = r.text(value)
	case kind == '0' && len(value) <= maxNumberBytes:
	case kind == '0' || depth == r.depth:
		value = r.cut("")
	case kind == '[':
		return r.array(value, depth+1)
	default:
		return r.object(value, depth+1)
	}
	r.size += len(value)
	return value
}

func (r *redactor) object(value jsontext.Value, depth int) jsontext.Value {
	members, err := wire.ParseObject(value)
	// Headers and environment variables often come as {"name": …, "value": …}.
	name, _ := members.Text("name")
	key, _ := members.Text("key")
	isMedia := members.Get("mimeType") != nil
	kept, dropped := members[:0], err != nil && len(value) > 0 // a result may have names that repeat
	for _, member := range members {
		if r.size > r.recordBytes || len(member.Name) > maxNameBytes {
			dropped = true
			continue
		}
		r.size += len(member.Name) + len(`"":,`)
		label := string(member.Name)
		if label == "value" && depth > 1 {
			label = cmp.Or(name, key)
		}
		if r.dropsMedia && (label == "blob" || label == "data" && isMedia) {
			member.Value = r.cut("")
		}
		kept = append(kept, wire.Member{Name: member.Name, Value: r.value(label, member.Value, depth)})
	}
	if dropped {
		kept = kept.With(TruncatedMark, r.cut(""))
	}
	return kept.Bytes()
}

func (r *redactor) array(value jsontext.Value, depth int) jsontext.Value {
	elements, _ := wire.ParseArray(value)
	for i, element := range elements {
		if r.size += len(`[],`); i == maxElements || r.size > r.elementsUpTo {
			r.size += len(TruncatedMark)
			return wire.Array(append(elements[:i], r.cut("")))
		}
		elements[i] = r.value("", element, depth)
	}
	return wire.Array(elements)
}

func (r *redactor) text(quoted jsontext.Value) jsontext.Value {
	limit := r.stringBytes
	if r.size > r.longValuesUpTo {
		limit = shortValueBytes
	}
	unquoted, _ := jsontext.AppendUnquote(nil, quoted)
	text := string(unquoted[:min(len(unquoted), limit+lookAheadBytes)])
	masked := maskSecrets(text)
	r.Masked = r.Masked || masked != text
	switch {
	case len(unquoted) > limit:
		return r.cut(strings.ToValidUTF8(masked[:min(len(masked), limit)], ""))
	case masked != text:
		return wire.Quote(masked)
	}
	return quoted
}

func (r *redactor) cut(start string) jsontext.Value {
	r.Truncated = true
	return wire.Quote(start + TruncatedMark)
}
