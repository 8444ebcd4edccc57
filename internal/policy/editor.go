package policy

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// editor changes YAML by splicing its text, so that whatever it does not touch stays byte for byte. Printing a
// changed syntax tree would move comments and drop blank lines.
type editor struct {
	grid
	doc      *document
	comments []span
	code     []rune // the text with its comments blanked
	splices  []splice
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
	*node
	limit int
}

func newEditor(doc *document) *editor {
	text := doc.text
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	e := &editor{grid: newGrid(text), doc: doc}
	e.code = slices.Clone(e.chars)
	for _, c := range doc.comments {
		lineStart := e.offset(position{line: c.line, column: 1})
		end := e.lineEnd(lineStart)
		s := span{max(end-utf8.RuneCountInString(c.text), lineStart), end}
		e.comments = append(e.comments, s)
		for i := s.start; i < s.end; i++ {
			e.code[i] = ' '
		}
	}
	return e
}

func (e *editor) root() section {
	return e.section(e.doc.root, e.offset(e.doc.end))
}

func (e *editor) section(n *node, limit int) section {
	if n.isFlow() {
		limit = e.offset(n.closing)
	}
	return section{n, limit}
}

// child returns the map under key. If a merge brought the key in, it returns parent, and checkEdit refuses the result.
func (e *editor) child(parent section, key string) section {
	i := parent.index(key)
	if i < 0 {
		return parent
	}
	return e.section(parent.written[i].value, e.entrySpan(parent, i).end)
}

func (s section) index(key string) int {
	return slices.IndexFunc(s.written, func(e entry) bool { return !e.merge && e.key.text == key })
}

// entrySpan runs from an entry's key to the last character of its value.
func (e *editor) entrySpan(s section, i int) span {
	start, end := e.offset(s.written[i].key.at), s.limit
	if i+1 < len(s.written) {
		end = e.offset(s.written[i+1].key.at)
	}
	end = e.skipBlanksBack(end)
	if s.isFlow() && end > start && e.code[end-1] == ',' {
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

func (e *editor) set(s section, key string, value *node) {
	indent := 0
	if len(s.written) > 0 {
		indent = max(s.written[0].key.at.column-1, 0)
	}
	text := strings.TrimSuffix(blockYAML(mapOf(key, value), indent), "\n")
	if s.isFlow() {
		text = flowYAML(nameNode(key)) + ": " + flowYAML(value)
	}
	if i := s.index(key); i >= 0 {
		e.replace(s, i, strings.TrimLeft(text, " "))
		return
	}
	last := len(s.written) - 1
	switch {
	case s.isFlow() && last < 0:
		e.insert(s.limit, text)
	case s.isFlow():
		e.insert(e.entrySpan(s, last).end, ", "+text)
	case last < 0:
		e.insert(s.limit, text+"\n")
	default:
		e.insert(e.lineEnd(e.entrySpan(s, last).end), "\n"+text)
	}
}

// replace keeps the old entry's comments: the one on the key's line stays there, and the others go above the key.
func (e *editor) replace(s section, i int, text string) {
	old := e.entrySpan(s, i)
	keyLineEnd := e.lineEnd(old.start)
	if !s.isFlow() {
		old.end = e.lineEnd(old.end)
	}
	margin := strings.Repeat(" ", max(s.written[i].key.at.column-1, 0))
	var above strings.Builder
	for _, c := range e.comments {
		if !old.holds(c.start) {
			continue
		}
		comment := string(e.chars[c.start:c.end])
		switch {
		case s.isFlow():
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

func (e *editor) remove(s section, key string) {
	i := s.index(key)
	if i < 0 {
		return
	}
	old := e.entrySpan(s, i)
	if !s.isFlow() {
		lineStart := e.offset(position{line: s.written[i].key.at.line, column: 1})
		e.overwrite(span{lineStart, min(e.lineEnd(old.end)+1, len(e.chars))}, "")
		return
	}
	e.overwrite(old, "")
	if comma := slices.Index(e.code[old.end:max(old.end, s.limit)], ','); comma >= 0 {
		e.removeComma(old.end + comma)
	} else if i > 0 {
		e.removeComma(e.skipBlanksBack(old.start) - 1)
	}
}

// removeComma takes the blanks after the comma too, but leaves a comment the space that it needs.
func (e *editor) removeComma(offset int) {
	s := splice{span: span{offset, offset + 1}}
	for s.end < len(e.chars) && (e.chars[s.end] == ' ' || e.chars[s.end] == '\t') {
		s.end++
	}
	if s.end < len(e.chars) && e.chars[s.end] == '#' {
		s.text = " "
	}
	e.splices = append(e.splices, s)
}

func (e *editor) insert(offset int, text string) {
	e.splices = append(e.splices, splice{span{offset, offset}, text})
}

// overwrite replaces old with text. An anchor in old that is used further down moves to its first use, with the
// value that it had.
func (e *editor) overwrite(old span, text string) {
	e.splices = append(e.splices, splice{old, text})
	moved := make(map[position]bool)
	for _, a := range e.doc.aliases {
		start := e.offset(a.at)
		if old.holds(e.offset(a.anchor)) && !old.holds(start) && !moved[a.anchor] {
			moved[a.anchor] = true
			use := span{start, start + len("*") + utf8.RuneCountInString(a.name)}
			e.splices = append(e.splices, splice{use, "&" + a.name + " " + flowYAML(a.value)})
		}
	}
}

func (e *editor) result() []byte {
	slices.SortFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	done := 0
	for _, s := range e.splices {
		out = append(out, string(e.chars[done:max(done, s.start)])...)
		out = append(out, s.text...)
		done = min(max(done, s.end), len(e.chars))
	}
	return append(out, string(e.chars[done:])...)
}
