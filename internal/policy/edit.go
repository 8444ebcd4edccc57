package policy

import (
	"errors"
	"slices"
	"unicode/utf8"
)

// ErrNoRule is DeleteRule's answer when tools has no entry of that name.
var ErrNoRule = errors.New("the policy has no rule for this tool")

// SetRule returns the policy, as YAML, with the entry for a name or glob in tools added or replaced. ruleJSON is one
// rule, a list of rules or an action. Comments, order and the meaning of every other entry stay as they were.
//
// Its error is an Errors. For a fault in ruleJSON, the position is within ruleJSON.
func SetRule(src []byte, tool string, ruleJSON []byte) ([]byte, error) {
	value, err := readRule(tool, ruleJSON)
	if err != nil {
		return nil, err
	}
	doc, err := readForEdit(src)
	if err != nil {
		return nil, err
	}
	e := newEditor(doc)
	if tools := doc.root.get("tools"); tools != nil && tools.kind == kindMap && !tools.isEmpty() {
		e.set(e.child(e.root(), "tools"), tool, value)
	} else {
		e.set(e.root(), "tools", mapOf(tool, value))
	}
	return checkEdit(doc, e.result(), tool, value)
}

// DeleteRule returns the policy, as YAML, without the entry for a name or glob in tools. Everything else stays as it
// was. Its error is ErrNoRule or an Errors.
func DeleteRule(src []byte, tool string) ([]byte, error) {
	doc, err := readForEdit(src)
	if err != nil {
		return nil, err
	}
	if doc.root.get("tools").get(tool) == nil {
		return nil, ErrNoRule
	}
	e := newEditor(doc)
	e.remove(e.child(e.root(), "tools"), tool)
	return checkEdit(doc, e.result(), tool, nil)
}

func readRule(tool string, ruleJSON []byte) (*node, error) {
	if !utf8.ValidString(tool) {
		return nil, errorAt(origin, "the tool's name is not valid UTF-8")
	}
	text, err := decodeText(ruleJSON)
	if err != nil {
		return nil, err
	}
	value, err := readJSON(text)
	if err != nil {
		return nil, err
	}
	var c compiler
	path := fieldPath("tools", tool)
	c.flatten(value, path)
	c.name(nameNode(tool), path)
	c.rules(value, path, "")
	return value, c.err()
}

// readForEdit asks only that the policy be well formed, so that an edit can mend a faulty rule.
func readForEdit(src []byte) (*document, error) {
	doc, err := readDocument(src)
	if err != nil {
		return nil, err
	}
	var f faults
	f.flatten(doc.root, "")
	if err := f.err(); err != nil {
		return nil, err
	}
	switch {
	case doc.root.kind != kindMap && doc.root.kind != kindNull:
		return nil, errorAt(doc.root.at, "expected a map with a tools key, found %s", doc.root.describe())
	case !doc.isJSON:
		return doc, nil
	case doc.root.isEmpty():
		return readForEdit(nil)
	default:
		return readForEdit([]byte(blockYAML(doc.root, 0)))
	}
}

// checkEdit reads the edited text back, and passes it only if it says what the old text said but for the one entry.
// So a layout that the editor misjudges gives an error, never a different policy.
func checkEdit(before *document, edited []byte, tool string, value *node) ([]byte, error) {
	if _, err := withinSize(edited, "YAML"); err != nil {
		return nil, err
	}
	want := with(before.root, "tools", with(before.root.get("tools"), tool, value))
	var c compiler
	c.policy(want)
	if err := c.err(); err != nil {
		return nil, err
	}
	after, _, err := load(edited)
	if err != nil || !sameValue(want, with(after.root, "tools", orEmptyMap(after.root.get("tools")))) {
		c.addf(before.root.at, fieldPath("tools", tool),
			"this entry cannot be changed by itself, because of a merge or an unusual layout; edit the whole policy")
		return nil, c.err()
	}
	return edited, nil
}

// with returns a copy of a map with key set to value, or removed if value is nil.
func with(n *node, key string, value *node) *node {
	c := *orEmptyMap(n)
	c.entries = slices.DeleteFunc(slices.Clone(c.entries), func(e entry) bool { return e.key.text == key })
	if value != nil {
		c.entries = append(c.entries, entry{key: nameNode(key), value: value})
	}
	c.written = c.entries
	return &c
}

func orEmptyMap(n *node) *node {
	if n == nil || n.kind == kindNull {
		return &node{kind: kindMap}
	}
	return n
}

func mapOf(key string, value *node) *node {
	return with(nil, key, value)
}

func nameNode(name string) *node {
	return &node{kind: kindScalar, at: origin, text: name, quoted: true}
}
