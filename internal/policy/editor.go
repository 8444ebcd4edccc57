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

// set replaces the entries whose keys the map has, and adds the others at its end.
func (e *editor) set(s section, entries ...entry) {
	var added []string
	for _, en := range entries {
		text := s.spell(en)
		if i := s.index(en.key.text); i >= 0 {
			e.replace(s, i, strings.TrimLeft(text, " "))
		} else {
			added = append(added, text)
		}
	}
	if added != nil {
		e.add(s, len(s.written)-1, added...)
	}
}

// spell writes an entry in the map's style.
func (s section) spell(en entry) string {
	if s.isFlow() {
		return flowYAML(en.key) + ": " + flowYAML(en.value)
	}
	indent := 0
	if len(s.written) > 0 {
		indent = max(s.written[0].key.at.column-1, 0)
	}
	return strings.TrimSuffix(blockYAML(mapOf(en), indent), "\n")
}

// add puts spelled entries after the one at an index, which is -1 in an empty map.
func (e *editor) add(s section, after int, texts ...string) {
	switch {
	case s.isFlow() && after < 0:
		e.insert(s.limit, strings.Join(texts, ", "))
	case s.isFlow():
		e.insert(e.entrySpan(s, after).end, ", "+strings.Join(texts, ", "))
	case after < 0:
		e.insert(s.limit, strings.Join(texts, "\n")+"\n")
	default:
		e.insert(e.lineEnd(e.entrySpan(s, after).end), "\n"+strings.Join(texts, "\n"))
	}
}

// setOption sets a top-level key. A new one goes after the one-line settings that open the policy, where it is seen.
func (e *editor) setOption(en entry) {
	root := e.root()
	opening := slices.IndexFunc(root.written, func(en entry) bool { return en.value.kind != kindScalar })
	if root.index(en.key.text) < 0 && opening > 0 {
		e.add(root, opening-1, root.spell(en))
	} else {
		e.set(root, en)
	}
}

// setNames makes a top-level list hold names. In a list with one name a line, the lines that stay are untouched.
func (e *editor) setNames(key string, names *node) {
	root := e.root()
	i := root.index(key)
	if i < 0 {
		e.setOption(entryOf(key, names))
		return
	}
	old, whole := root.written[i].value, e.entrySpan(root, i)
	lines := make([]span, len(old.items))
	lineEach := len(lines) > 0 && !names.isEmpty()
	for n, item := range old.items {
		start := e.offset(position{line: item.at.line, column: 1})
		lines[n] = span{start, e.lineEnd(start)}
		lineEach = lineEach && whole.holds(start) && (n == 0 || start > lines[n-1].start) &&
			strings.HasPrefix(strings.TrimSpace(string(e.code[start:lines[n].end])), "- ")
	}
	if !lineEach {
		e.replace(root, i, key+": "+flowYAML(names))
		return
	}
	dash, _, _ := strings.Cut(string(e.code[lines[0].start:lines[0].end]), "-")
	rest := names.items
	for n, item := range old.items {
		if len(rest) > 0 && rest[0].text == item.text {
			rest = rest[1:]
		} else {
			e.overwrite(span{lines[n].start, lines[n].end + 1}, "")
		}
	}
	for _, name := range rest {
		e.insert(e.lineEnd(whole.end)+1, dash+"- "+flowYAML(name)+"\n")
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

func (e *editor) remove(s section, keys map[string]bool) {
	kept := -1 // the last entry that stays
	for i, en := range s.written {
		if en.merge || !keys[en.key.text] {
			kept = i
			continue
		}
		old := e.entrySpan(s, i)
		if !s.isFlow() {
			lineStart := e.offset(position{line: en.key.at.line, column: 1})
			e.overwrite(span{lineStart, min(e.lineEnd(old.end)+1, len(e.chars))}, "")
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

func (e *editor) overwrite(old span, text string) {
	e.splices, e.gone = append(e.splices, splice{old, text}), append(e.gone, old)
}

// moveAnchors moves each overwritten anchor that is used further down to its first use, with the value that it had.
func (e *editor) moveAnchors() {
	isGone := func(at position) bool {
		offset := e.offset(at)
		return slices.ContainsFunc(e.gone, func(s span) bool { return s.holds(offset) })
	}
	moved := make(map[position]bool)
	for _, a := range e.doc.aliases {
		if !moved[a.anchor] && isGone(a.anchor) && !isGone(a.at) {
			moved[a.anchor] = true
			start := e.offset(a.at)
			use := span{start, start + len("*") + utf8.RuneCountInString(a.name)}
			e.splices = append(e.splices, splice{use, "&" + a.name + " " + flowYAML(a.value)})
		}
	}
}

func (e *editor) result() []byte {
	e.moveAnchors()
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out []byte
	done := 0
	for _, s := range e.splices {
		out = append(out, string(e.chars[done:max(done, s.start)])...)
		out = append(out, s.text...)
		done = min(max(done, s.end), len(e.chars))
	}
	return append(out, string(e.chars[done:])...)
}
