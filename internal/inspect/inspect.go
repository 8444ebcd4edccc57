// Package inspect finds secrets, personal data and hidden text in the strings of a JSON value, and redacts them.
//
// It reads each string as a client would, through its escapes and through JSON that the string itself holds. It
// changes only the bytes of a match. It does no I/O, and takes time in proportion to the size of the value.
package inspect

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
)

// Check is one thing to look for.
type Check struct {
	Detector Detector
	// Redact replaces each match with a mark such as [redacted:card].
	Redact bool
}

// Result is what Scan found.
type Result struct {
	// Value is the value after redaction. It is the same slice if nothing was redacted.
	Value []byte
	// Counts has the number of matches of each check.
	Counts []int
}

// MaxRedactions bounds the memory that redacting one value takes.
const MaxRedactions = 100_000

// ErrTooManyMatches means that a value would need more.
var ErrTooManyMatches = errors.New("it has more than 100,000 matches to redact")

// enough is where a detector whose matches can be very short stops reading one text.
func enough(matches []span) bool { return len(matches) > 2*MaxRedactions }

// Skip says whether to leave out the value at a path or, if isName, a name in the object at that path.
type Skip func(path Path, isName bool) bool

// Scan runs checks over the names, strings and numbers of a JSON value, but for those that skip, if given, leaves out.
// It fails if the value is not JSON. With ErrTooManyMatches the result has only its counts.
func Scan(value []byte, checks []Check, skip Skip) (Result, error) {
	s := scanner{checks: checks, counts: make([]int, len(checks))}
	edits, err := walk(value, skip, s.field)
	if err != nil {
		return Result{}, err
	}
	if s.redactions > MaxRedactions {
		return Result{Counts: s.counts}, ErrTooManyMatches
	}
	return Result{Value: apply(value, edits), Counts: s.counts}, nil
}

// Replace returns text with mark in place of each of the detector's matches. It is the same slice if there is none.
func Replace(text []byte, detector Detector, mark string) []byte {
	var edits []span
	for _, match := range new(scanner).find(&detector, &Field{Text: text}, traitsOf(text)) {
		edits = append(edits, span{match.start, match.end, mark})
	}
	return apply(text, edits)
}

// Mark is what stands in place of a redacted match.
func Mark(kind string) string { return MarkPrefix + kind + "]" }

// MarkPrefix starts every Mark.
const MarkPrefix = "[redacted:"

// A span is text[start:end], and what is to stand in its place, if anything.
type span struct {
	start, end int
	with       string
}

func between(start, end int) span { return span{start: start, end: end} }

type scanner struct {
	checks     []Check
	counts     []int
	redactions int
	renamed    int    // names redacted so far
	named      []byte // reused for a value with its name in front
}

func (s *scanner) field(f *Field) (edits []span) {
	has := traitsOf(f.Text)
	for i := range s.checks {
		check := &s.checks[i]
		if len(f.Text) < check.Detector.shortest || check.Detector.needs&^has != 0 && has&hasBackslash == 0 {
			continue
		}
		matches := s.find(&check.Detector, f, has)
		s.counts[i] += len(matches)
		if !check.Redact || len(matches) == 0 {
			continue
		}
		if s.redactions += len(matches); s.redactions <= MaxRedactions {
			mark := Mark(check.Detector.kind)
			for _, match := range matches {
				edits = append(edits, span{match.start, match.end, mark})
			}
		}
	}
	if len(edits) == 0 {
		return nil
	}
	edits = joinOverlaps(edits)
	switch {
	case f.IsNumber:
		return []span{{0, len(f.Text), `"` + edits[0].with + `"`}}
	case f.IsName: // two names of one object must not become the same
		if s.renamed++; s.renamed > 1 {
			edits[0].with += "#" + strconv.Itoa(s.renamed)
		}
	}
	return edits
}

// find returns a detector's matches in a field, in order and apart.
func (s *scanner) find(d *Detector, f *Field, has traits) []span {
	if f.IsNumber && (d.inNumber == nil || !d.inNumber(f.Name)) {
		return nil
	}
	matches := s.findNamed(d, f)
	if has&hasBackslash != 0 && !d.literal {
		matches = append(matches, findEscaped(d, f.Text, maxNesting)...)
	}
	return joinOverlaps(matches)
}

// findNamed shows a detector a member as "name: value", if it needs the name to know the value.
func (s *scanner) findNamed(d *Detector, f *Field) []span {
	const longestName, longestValue = 128, 4096
	if !d.readsName || len(f.Name) == 0 || len(f.Name) > longestName || len(f.Text) > longestValue {
		return d.find(f.Text)
	}
	s.named = append(append(append(slices.Grow(s.named[:0], 512), f.Name...), ": "...), f.Text...)
	offset := len(s.named) - len(f.Text)
	matches := slices.DeleteFunc(d.find(s.named), func(m span) bool { return m.end <= offset })
	for i, m := range matches {
		matches[i] = between(max(0, m.start-offset), m.end-offset)
	}
	return matches
}

// findEscaped reads the lines of a text that hold escapes again, without them. Such a line may be JSON in a sentence,
// in a log, or cut short.
func findEscaped(d *Detector, text []byte, levels int) (matches []span) {
	for at := 0; levels > 0 && !enough(matches); {
		backslash := bytes.IndexByte(text[at:], '\\')
		if backslash < 0 {
			break
		}
		start := at + bytes.LastIndexByte(text[at:at+backslash], '\n') + 1
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		at = start + len(line)
		plain := unescape(make([]byte, 0, len(line)), line)
		if len(plain) == len(line) {
			continue
		}
		found := append(d.find(plain), findEscaped(d, plain, levels-1)...)
		escaped := escapedOffsets{text: line}
		for _, m := range joinOverlaps(found) {
			matches = append(matches, between(start+escaped.of(m.start), start+escaped.of(m.end)))
		}
	}
	return matches
}

// joinOverlaps sorts matches, and lets the first of those that overlap cover the rest.
func joinOverlaps(matches []span) []span {
	if len(matches) < 2 {
		return matches
	}
	slices.SortStableFunc(matches, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := matches[:1]
	for _, next := range matches[1:] {
		if last := &joined[len(joined)-1]; next.start < last.end {
			last.end = max(last.end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func apply(text []byte, edits []span) []byte {
	if len(edits) == 0 {
		return text
	}
	size := len(text)
	for _, e := range edits {
		size += len(e.with) - (e.end - e.start)
	}
	out, copied := make([]byte, 0, size), 0
	for _, e := range edits {
		out = append(append(out, text[copied:e.start]...), e.with...)
		copied = e.end
	}
	return append(out, text[copied:]...)
}
