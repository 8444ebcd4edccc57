package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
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

type position struct {
	line, column int
}

var origin = position{line: 1, column: 1}

// errorAt reports a fault after which reading cannot go on.
func errorAt(at position, format string, args ...any) error {
	var f faults
	f.addf(at, "", format, args...)
	return f.err()
}

// faults gathers errors so that the author sees them all at once.
type faults struct {
	errs    Errors
	dropped int
}

func (f *faults) addf(at position, path, format string, args ...any) {
	if len(f.errs) == maxErrors {
		f.dropped++
		return
	}
	e := Error{Line: max(at.line, 1), Column: max(at.column, 1), Path: path, Message: fmt.Sprintf(format, args...)}
	// A fault under an anchor is met again at each alias, but is mended once.
	if !slices.ContainsFunc(f.errs, func(seen Error) bool {
		return seen.Line == e.Line && seen.Column == e.Column && seen.Message == e.Message
	}) {
		f.errs = append(f.errs, e)
	}
}

func (f *faults) err() error {
	if len(f.errs) == 0 {
		return nil
	}
	slices.SortStableFunc(f.errs, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	if f.dropped == 0 {
		return f.errs
	}
	last := f.errs[len(f.errs)-1]
	return append(f.errs, Error{Line: last.Line, Column: last.Column, Message: "and " + plural(int64(f.dropped), "more error")})
}

// quote shows the author's text in a message, cut short if it is long.
func quote(text string) string {
	const shown = 60
	for i := range text {
		if i >= shown {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// suggest names the choice that word is probably a slip for, or else lists them all.
func suggest(word string, choices []string) string {
	const longestSlip = 32
	if len(word) <= longestSlip {
		word = keyword(word)
		distance := func(choice string) int { return levenshtein.ComputeDistance(word, choice) }
		nearest := slices.MinFunc(choices, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
		if distance(nearest) <= min(2, len(nearest)/2) {
			return fmt.Sprintf("did you mean %q?", nearest)
		}
	}
	if last := len(choices) - 1; last > 0 {
		return "use " + strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
	return "use " + choices[0]
}

// keyword spells a word as the format does: "Require approval" becomes require_approval.
func keyword(word string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(word, "-", " "))), "_")
}
