package syntax

import (
	"regexp"
	"slices"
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

func (n *Node) isNumber() bool {
	return !n.Quoted && numberPattern.MatchString(n.Text)
}

// isLiteral reports whether a scalar is a boolean or a number where it stands for data, so that quotes would change it.
func (n *Node) isLiteral() bool {
	lower := jsontext.Value(strings.ToLower(n.Text))
	return !n.Quoted && slices.Contains([]jsontext.Kind{'t', 'f', '0'}, lower.Kind()) && lower.IsValid()
}

// BlockYAML writes a flattened value as whole lines.
func BlockYAML(n *Node, indent int) string {
	margin := strings.Repeat(" ", indent)
	if n.Kind == Scalar || n.IsEmpty() {
		return margin + FlowYAML(n) + "\n"
	}
	var b strings.Builder
	for _, item := range n.Items {
		b.WriteString(margin + "- " + BlockYAML(item, indent+indentWidth)[indent+indentWidth:])
	}
	for _, e := range n.Entries {
		b.WriteString(margin + FlowYAML(e.Key) + ":")
		if e.Value.Kind == Scalar || e.Value.IsEmpty() {
			b.WriteString(BlockYAML(e.Value, 1))
		} else {
			b.WriteString("\n" + BlockYAML(e.Value, indent+indentWidth))
		}
	}
	return b.String()
}

// FlowYAML writes a flattened value on one line.
func FlowYAML(n *Node) string {
	var parts []string
	switch n.Kind {
	case Scalar:
		if n.isLiteral() || (plainPattern.MatchString(n.Text) && !reservedPattern.MatchString(n.Text)) {
			return n.Text
		}
		return strconv.Quote(n.Text) // Go's escapes are all YAML's too
	case List:
		for _, item := range n.Items {
			parts = append(parts, FlowYAML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, e := range n.Entries {
			parts = append(parts, FlowYAML(e.Key)+": "+FlowYAML(e.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return "null"
	}
}

// JSON writes a policy's values, among which true and -1 are names.
func JSON(n *Node) []byte {
	return appendJSON(nil, n, func(out []byte, n *Node) []byte {
		if n.isNumber() {
			return append(out, n.Text...)
		}
		return appendJSONString(out, n.Text)
	})
}

// TypedJSON writes data, such as a call's arguments, where what is not in quotes may be a boolean or any number.
func TypedJSON(n *Node) []byte {
	return appendJSON(nil, n, appendTypedScalar)
}

func appendTypedScalar(out []byte, n *Node) []byte {
	if n.isLiteral() {
		return append(out, strings.ToLower(n.Text)...)
	}
	return appendJSONString(out, n.Text)
}

func appendJSON(out []byte, n *Node, scalar func([]byte, *Node) []byte) []byte {
	switch n.Kind {
	case Scalar:
		return scalar(out, n)
	case List:
		out = append(out, '[')
		for i, item := range n.Items {
			out = appendJSON(appendComma(out, i), item, scalar)
		}
		return append(out, ']')
	case Map:
		out = append(out, '{')
		for i, e := range n.Entries {
			out = appendJSON(append(appendJSONString(appendComma(out, i), e.Key.Text), ':'), e.Value, scalar)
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
