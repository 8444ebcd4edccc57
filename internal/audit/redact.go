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
	maxStringBytes  = 1024
	shortValueBytes = 64
	maxElements     = 100
	maxDepth        = 8
	longValuesUpTo  = 8 << 10 // of the record; then only short values
	elementsUpTo    = 16 << 10
	maxRecordBytes  = 32 << 10
)

// Redact sets the call's arguments to a copy with secrets masked and size
// capped. arguments is an object that wire.Parse accepted, or nil.
func (c *Call) Redact(arguments jsontext.Value) {
	c.Arguments = (&redactor{Call: c}).object(arguments, 1)
}

type redactor struct {
	*Call
	size int // of the copy so far, roughly
}

func (r *redactor) value(name string, value jsontext.Value, depth int) jsontext.Value {
	switch kind := value.Kind(); {
	case kind == 'n' || kind == 't' || kind == 'f':
	case isSecretName(name):
		r.Masked, value = true, wire.Quote(MaskedMark)
	case kind == '"':
		value = r.text(value)
	case kind == '0':
	case depth == maxDepth:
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
	members, _ := wire.ParseObject(value)
	// Headers and environment variables often come as {"name": …, "value": …}.
	name, _ := members.Text("name")
	key, _ := members.Text("key")
	kept, dropped := members[:0], false
	for _, member := range members {
		if r.size > maxRecordBytes || len(member.Name) > maxNameBytes {
			dropped = true
			continue
		}
		r.size += len(member.Name) + len(`"":,`)
		label := string(member.Name)
		if label == "value" && depth > 1 {
			label = cmp.Or(name, key)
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
		if r.size += len(`[],`); i == maxElements || r.size > elementsUpTo {
			r.size += len(TruncatedMark)
			return wire.Array(append(elements[:i], r.cut("")))
		}
		elements[i] = r.value("", element, depth)
	}
	return wire.Array(elements)
}

func (r *redactor) text(quoted jsontext.Value) jsontext.Value {
	limit := maxStringBytes
	if r.size > longValuesUpTo {
		limit = shortValueBytes
	}
	unquoted, _ := jsontext.AppendUnquote(nil, quoted)
	// Masking sees past the cut, so that a secret across it is still recognised.
	text := string(unquoted[:min(len(unquoted), limit+maxStringBytes)])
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
