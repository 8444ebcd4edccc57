package syntax

import (
	"fmt"
	"strconv"
	"strings"
)

// maxErrors keeps the reply to a large, wholly wrong file readable.
const maxErrors = 100

// Error is one fault in a policy.
type Error struct {
	// Line and Column count from 1, in characters.
	Line, Column int
	// Path names the field, as in "tools.pve_stop_vm[1].action". It is empty for a fault of the text itself.
	Path    string
	Message string
}

func (e Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
	}
	return fmt.Sprintf("line %d, column %d: %s: %s", e.Line, e.Column, e.Path, e.Message)
}

// Errors is every fault that was found, sorted by position.
type Errors []Error

func (es Errors) Error() string {
	lines := make([]string, len(es))
	for i, e := range es {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// ErrorAt reports a fault after which reading cannot go on.
func ErrorAt(at Position, format string, args ...any) error {
	var c Checker
	c.Addf(at, "", format, args...)
	return c.Err()
}

// Quote shows the author's text in a message, cut short if it is long.
func Quote(text string) string {
	const shown = 60
	for i := range text {
		if i >= shown {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}
