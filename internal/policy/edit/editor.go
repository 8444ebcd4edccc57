package edit

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// editor changes YAML by splicing its text, so that whatever it does not touch stays byte for byte. Printing a
// changed syntax tree would move comments and drop blank lines.
type editor struct {
	syntax.LineIndex
	doc      *syntax.Document
	comments []span
	code     []rune // the text with its comments blanked
	splices  []splice
	gone     []span // the values that splices overwrite
}

// span is a range of characters.
type span struct {
	start, end int
}

func (s span) holds(offset int) bool {
	return s.start <= offset && offset < s.end
}

type splice struct {
	span
	text string
}

// section is a map, and the offset before which its last entry ends.
type section struct {
	*syntax.Node
	limit int
}

func newEditor(doc *syntax.Document) *editor {
	text := doc.Text
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	e := &editor{LineIndex: syntax.NewLineIndex(text), doc: doc}
	e.code = slices.Clone(e.Chars)
	for _, c := range doc.Comments {
		lineStart := e.Offset(syntax.Position{Line: c.Line, Column: 1})
		end := e.LineEnd(lineStart)
		s := span{max(end-utf8.RuneCountInString(c.Text), lineStart), end}
		e.comments = append(e.comments, s)
		for i := s.start; i < s.end; i++ {
			e.code[i] = ' '
		}
	}
	return e
}

func (e *editor) root() section {
	return e.section(e.doc.Root, e.Offset(e.doc.End))
}

func (e *editor) section(n *syntax.Node, limit int) section {
	if n.IsFlow() {
		limit = e.Offset(n.Closing)
	}
	return section{n, limit}
}

// child returns the map under key. If a merge brought the key in, it returns parent, and apply refuses the result.
func (e *editor) child(parent section, key string) section {
	i := parent.index(key)
	if i < 0 {
		return parent
	}
	return e.section(parent.Written[i].Value, e.entrySpan(parent, i).end)
}

func (s section) index(key string) int {
	return slices.IndexFunc(s.Written, func(e syntax.Entry) bool { return !e.Merge && e.Key.Text == key })
}

// entrySpan runs from an entry's key to the last character of its value.
func (e *editor) entrySpan(s section, i int) span {
	start, end := e.Offset(s.Written[i].Key.At), s.limit
	if i+1 < len(s.Written) {
		end = e.Offset(s.Written[i+1].Key.At)
	}
	end = e.skipBlanksBack(end)
	if s.IsFlow() && end > start && e.code[end-1] == ',' {
		end = e.skipBlanksBack(end - 1)
	}
	return span{start, max(start, end)}
}

func (e *editor) skipBlanksBack(offset int) int {
	for offset > 0 && strings.ContainsRune(" \t\n", e.code[offset-1]) {
		offset--
	}
	return offset
}

// set replaces the entries whose keys the map has, and adds the others at its end.
func (e *editor) set(s section, entries ...syntax.Entry) {
	var added []string
	for _, en := range entries {
		text := s.format(en)
		if i := s.index(en.Key.Text); i >= 0 {
			e.replace(s, i, strings.TrimLeft(text, " "))
		} else {
			added = append(added, text)
		}
	}
	if added != nil {
		e.add(s, len(s.Written)-1, added...)
	}
}

// format writes an entry in the map's style.
func (s section) format(en syntax.Entry) string {
	if s.IsFlow() {
		return syntax.FlowYAML(en.Key) + ": " + syntax.FlowYAML(en.Value)
	}
	indent := 0
	if len(s.Written) > 0 {
		indent = max(s.Written[0].Key.At.Column-1, 0)
	}
	return strings.TrimSuffix(syntax.BlockYAML(syntax.MapOf(en), indent), "\n")
}

// add puts spelled entries after the one at an index, which is -1 in an empty map.
func (e *editor) add(s section, after int, texts ...string) {
	switch {
	case s.IsFlow() && after < 0:
		e.insert(s.limit, strings.Join(texts, ", "))
	case s.IsFlow():
		e.insert(e.entrySpan(s, after).end, ", "+strings.Join(texts, ", "))
	case after < 0:
		e.insert(s.limit, strings.Join(texts, "\n")+"\n")
	default:
		e.insert(e.LineEnd(e.entrySpan(s, after).end), "\n"+strings.Join(texts, "\n"))
	}
}

// setOption sets a top-level key. A new one goes after the one-line settings that open the policy, where it is seen.
func (e *editor) setOption(en syntax.Entry) {
	root := e.root()
	opening := slices.IndexFunc(root.Written, func(en syntax.Entry) bool { return en.Value.Kind != syntax.Scalar })
	if root.index(en.Key.Text) < 0 && opening > 0 {
		e.add(root, opening-1, root.format(en))
	} else {
		e.set(root, en)
	}
}

// setNames makes a top-level list hold names. In a list with one name a line, the lines that stay are untouched.
func (e *editor) setNames(key string, names *syntax.Node) {
	root := e.root()
	i := root.index(key)
	if i < 0 {
		e.setOption(syntax.EntryOf(key, names))
		return
	}
	old, whole := root.Written[i].Value, e.entrySpan(root, i)
	lines := make([]span, len(old.Items))
	lineEach := len(lines) > 0 && !names.IsEmpty()
	for n, item := range old.Items {
		start := e.Offset(syntax.Position{Line: item.At.Line, Column: 1})
		lines[n] = span{start, e.LineEnd(start)}
		lineEach = lineEach && whole.holds(start) && (n == 0 || start > lines[n-1].start) &&
			strings.HasPrefix(strings.TrimSpace(string(e.code[start:lines[n].end])), "- ")
	}
	if !lineEach {
		e.replace(root, i, key+": "+syntax.FlowYAML(names))
		return
	}
	dash, _, _ := strings.Cut(string(e.code[lines[0].start:lines[0].end]), "-")
	rest := names.Items
	for n, item := range old.Items {
		if len(rest) > 0 && rest[0].Text == item.Text {
			rest = rest[1:]
		} else {
			e.overwrite(span{lines[n].start, lines[n].end + 1}, "")
		}
	}
	for _, name := range rest {
		e.insert(e.LineEnd(whole.end)+1, dash+"- "+syntax.FlowYAML(name)+"\n")
	}
}

// replace keeps the old entry's comments: the one on the key's line stays there, and the others go above the key.
func (e *editor) replace(s section, i int, text string) {
	old := e.entrySpan(s, i)
	keyLineEnd := e.LineEnd(old.start)
	if !s.IsFlow() {
		old.end = e.LineEnd(old.end)
	}
	margin := strings.Repeat(" ", max(s.Written[i].Key.At.Column-1, 0))
	var above strings.Builder
	for _, c := range e.comments {
		if !old.holds(c.start) {
			continue
		}
		comment := string(e.Chars[c.start:c.end])
		switch {
		case s.IsFlow():
			above.WriteString(" " + comment + "\n  ")
		case c.end == keyLineEnd:
			firstLine, _, _ := strings.Cut(text, "\n")
			text = firstLine + " " + comment + text[len(firstLine):]
		default:
			above.WriteString(comment + "\n" + margin)
		}
	}
	e.overwrite(old, above.String()+text)
}

func (e *editor) remove(s section, keys map[string]bool) {
	kept := -1 // the last entry that stays
	for i, en := range s.Written {
		if en.Merge || !keys[en.Key.Text] {
			kept = i
			continue
		}
		old := e.entrySpan(s, i)
		if !s.IsFlow() {
			lineStart := e.Offset(syntax.Position{Line: en.Key.At.Line, Column: 1})
			e.overwrite(span{lineStart, min(e.LineEnd(old.end)+1, len(e.Chars))}, "")
			continue
		}
		e.overwrite(old, "")
		if !e.removeCommaAfter(s, i) && kept >= 0 {
			e.removeCommaAfter(s, kept)
		}
	}
}

func (e *editor) removeCommaAfter(s section, i int) bool {
	end := e.entrySpan(s, i).end
	comma := slices.Index(e.code[end:max(end, s.limit)], ',')
	if comma >= 0 {
		e.removeComma(end + comma)
	}
	return comma >= 0
}

// removeComma takes the blanks after the comma too, but leaves a comment the space that it needs.
func (e *editor) removeComma(offset int) {
	s := splice{span: span{offset, offset + 1}}
	for s.end < len(e.Chars) && (e.Chars[s.end] == ' ' || e.Chars[s.end] == '\t') {
		s.end++
	}
	if s.end < len(e.Chars) && e.Chars[s.end] == '#' {
		s.text = " "
	}
	e.splices = append(e.splices, s)
}

func (e *editor) insert(offset int, text string) {
	e.splices = append(e.splices, splice{span{offset, offset}, text})
}

func (e *editor) overwrite(old span, text string) {
	e.splices, e.gone = append(e.splices, splice{old, text}), append(e.gone, old)
}

// moveAnchors moves each overwritten anchor that is used further down to its first use, with the value that it had.
func (e *editor) moveAnchors() {
	isGone := func(at syntax.Position) bool {
		offset := e.Offset(at)
		return slices.ContainsFunc(e.gone, func(s span) bool { return s.holds(offset) })
	}
	moved := make(map[syntax.Position]bool)
	for _, a := range e.doc.Aliases {
		if !moved[a.Anchor] && isGone(a.Anchor) && !isGone(a.At) {
			moved[a.Anchor] = true
			start := e.Offset(a.At)
			use := span{start, start + len("*") + utf8.RuneCountInString(a.Name)}
			e.splices = append(e.splices, splice{use, "&" + a.Name + " " + syntax.FlowYAML(a.Value)})
		}
	}
}

func (e *editor) result() []byte {
	e.moveAnchors()
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	done := 0
	for _, s := range e.splices {
		out = append(out, string(e.Chars[done:max(done, s.start)])...)
		out = append(out, s.text...)
		done = min(max(done, s.end), len(e.Chars))
	}
	return append(out, string(e.Chars[done:])...)
}
