package audit

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// What stands in a record in place of what was left out.
const (
	MaskedMark    = "[redacted]"
	TruncatedMark = "…[truncated]"
)

// The caps apply to each argument by itself, and a short value is always
// kept, so padding one argument cannot push another out of the record.
const (
	maxArguments    = 256
	maxNameBytes    = 128
	maxStringBytes  = 1024
	maxValueBytes   = 4 << 10
	maxRecordBytes  = 16 << 10
	shortValueBytes = 64
)

// Redact sets the call's arguments to a copy with secrets masked and size
// capped. arguments is an object that wire.Parse accepted, or nil.
func (c *Call) Redact(arguments jsontext.Value) {
	members, _ := wire.ParseObject(arguments)
	if len(members) > maxArguments {
		members, c.Truncated = members[:maxArguments], true
	}
	kept, size := members[:0], 0
	for _, member := range members {
		if len(member.Name) > maxNameBytes {
			c.Truncated = true
			continue
		}
		room := max(shortValueBytes, min(maxValueBytes, maxRecordBytes-size))
		member.Value = c.redactValue(string(member.Name), member.Value, room)
		if len(member.Value) > room {
			member.Value = c.truncated("")
		}
		size += len(member.Name) + len(member.Value)
		kept = append(kept, member)
	}
	c.Arguments = kept.Bytes()
}

// redactValue stops reading a container once its copy has used up room.
func (c *Call) redactValue(name string, value jsontext.Value, room int) jsontext.Value {
	kind := value.Kind()
	switch {
	case kind == 'n' || kind == 't' || kind == 'f':
		return value
	case isSecretName(name):
		c.Masked = true
		return wire.Quote(MaskedMark)
	case kind == '"':
		return c.redactString(value)
	case kind == '0':
		return value
	case len(value) > maxRecordBytes:
		// Each level is parsed anew, so depth times size must stay small.
		return c.truncated("")
	case kind == '[':
		elements, _ := wire.ParseArray(value)
		for i, element := range elements {
			if room < 0 {
				return c.truncated("")
			}
			elements[i] = c.redactValue("", element, room)
			room -= len(elements[i])
		}
		return wire.Array(elements)
	}
	members, _ := wire.ParseObject(value)
	// Headers and environment variables often come as {"name": …, "value": …}.
	label, labelled := members.Text("name")
	if !labelled {
		label, _ = members.Text("key")
	}
	for i, member := range members {
		if room < 0 {
			return c.truncated("")
		}
		name := string(member.Name)
		if name == "value" {
			name = label
		}
		members[i].Value = c.redactValue(name, member.Value, room)
		room -= len(members[i].Value)
	}
	return members.Bytes()
}

func (c *Call) redactString(quoted jsontext.Value) jsontext.Value {
	unquoted, _ := jsontext.AppendUnquote(nil, quoted)
	// Masking sees past the cut, so that a secret across it is still recognised.
	text := string(unquoted[:min(len(unquoted), 2*maxStringBytes)])
	masked := maskSecrets(text)
	c.Masked = c.Masked || masked != text
	switch {
	case len(unquoted) > maxStringBytes:
		return c.truncated(strings.ToValidUTF8(masked[:min(len(masked), maxStringBytes)], ""))
	case masked != text:
		return wire.Quote(masked)
	}
	return quoted
}

func (c *Call) truncated(start string) jsontext.Value {
	c.Truncated = true
	return wire.Quote(start + TruncatedMark)
}
