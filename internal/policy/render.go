package policy

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const indentWidth = 2

var (
	numberPattern = regexp.MustCompile(`^(0|[1-9]\d*)(\.\d+)?$`)
	// plainPattern is text that needs no quotes, in a block or in brackets, unless it is a reserved word.
	plainPattern    = regexp.MustCompile(`^([A-Za-z_][\w./*-]*|\d+(ms|[smhdw]|/\w+))$`)
	reservedPattern = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

func (n *node) isNumber() bool {
	return !n.quoted && numberPattern.MatchString(n.text)
}

// blockYAML writes a flattened value as whole lines.
func blockYAML(n *node, indent int) string {
	margin := strings.Repeat(" ", indent)
	if n.kind == kindScalar || n.isEmpty() {
		return margin + flowYAML(n) + "\n"
	}
	var b strings.Builder
	for _, item := range n.items {
		b.WriteString(margin + "- " + blockYAML(item, indent+indentWidth)[indent+indentWidth:])
	}
	for _, e := range n.entries {
		b.WriteString(margin + flowYAML(e.key) + ":")
		if e.value.kind == kindScalar || e.value.isEmpty() {
			b.WriteString(blockYAML(e.value, 1))
		} else {
			b.WriteString("\n" + blockYAML(e.value, indent+indentWidth))
		}
	}
	return b.String()
}

// flowYAML writes a flattened value on one line.
func flowYAML(n *node) string {
	var parts []string
	switch n.kind {
	case kindScalar:
		if n.isNumber() || (plainPattern.MatchString(n.text) && !reservedPattern.MatchString(n.text)) {
			return n.text
		}
		return strconv.Quote(n.text) // Go's escapes are all YAML's too
	case kindList:
		for _, item := range n.items {
			parts = append(parts, flowYAML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case kindMap:
		for _, e := range n.entries {
			parts = append(parts, flowYAML(e.key)+": "+flowYAML(e.value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return "null"
	}
}

// appendJSON writes a policy's values, among which true and -1 are names.
func appendJSON(out []byte, n *node) []byte {
	return appendJSONWith(out, n, func(out []byte, n *node) []byte {
		if n.isNumber() {
			return append(out, n.text...)
		}
		return appendJSONString(out, n.text)
	})
}

// appendTypedScalar writes a scalar of data, where what is not in quotes may be a boolean or any number.
func appendTypedScalar(out []byte, n *node) []byte {
	switch lower := strings.ToLower(n.text); {
	case n.quoted:
	case lower == "true", lower == "false", jsontext.Value(lower).Kind() == '0' && jsontext.Value(lower).IsValid():
		return append(out, lower...)
	}
	return appendJSONString(out, n.text)
}

func appendJSONWith(out []byte, n *node, scalar func([]byte, *node) []byte) []byte {
	switch n.kind {
	case kindScalar:
		return scalar(out, n)
	case kindList:
		out = append(out, '[')
		for i, item := range n.items {
			out = appendJSONWith(appendComma(out, i), item, scalar)
		}
		return append(out, ']')
	case kindMap:
		out = append(out, '{')
		for i, e := range n.entries {
			out = appendJSONWith(append(appendJSONString(appendComma(out, i), e.key.text), ':'), e.value, scalar)
		}
		return append(out, '}')
	default:
		return append(out, "null"...)
	}
}

func appendComma(out []byte, index int) []byte {
	if index == 0 {
		return out
	}
	return append(out, ',')
}

func appendJSONString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // fails only on invalid UTF-8, which no node holds
	return out
}
