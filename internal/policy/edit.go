package policy

import (
	"errors"
	"maps"
	"slices"
	"unicode/utf8"
)

// ErrNoRule is DeleteRule's answer when tools has no entry of that name.
var ErrNoRule = errors.New("the policy has no rule for this tool")

// Edits is a set of changes to a policy. Tools are given by name or glob.
type Edits struct {
	// Rules sets entries in tools. Each value is JSON: one rule, a list of rules or an action. Nil removes the entry.
	Rules map[string][]byte
	// Hide adds a name to hide if true, and takes it out if false.
	Hide map[string]bool
	// Mode is enforce or shadow, or empty to leave it.
	Mode string
}

// SetRule is Edit for one entry in tools.
func SetRule(src []byte, tool string, ruleJSON []byte) ([]byte, error) {
	return Edit(src, Edits{Rules: map[string][]byte{tool: append([]byte{}, ruleJSON...)}})
}

// DeleteRule is Edit for removing one entry in tools. Its error is ErrNoRule or an Errors.
func DeleteRule(src []byte, tool string) ([]byte, error) {
	doc, err := readForEdit(src)
	if err != nil {
		return nil, err
	}
	if doc.root.get("tools").get(tool) == nil {
		return nil, ErrNoRule
	}
	return doc.edit(Edits{Rules: map[string][]byte{tool: nil}})
}

// Edit returns the policy, as YAML, with all the edits made. Comments, order and the meaning of everything else stay
// as they were. An edit that asks for what is already so changes nothing.
//
// Its error is an Errors. For a fault in a rule's JSON, the position is within that JSON.
func Edit(src []byte, edits Edits) ([]byte, error) {
	doc, err := readForEdit(src)
	if err != nil {
		return nil, err
	}
	return doc.edit(edits)
}

func (doc *document) edit(edits Edits) ([]byte, error) {
	plan := editPlan{want: doc.root}
	if err := plan.changeRules(edits.Rules); err != nil {
		return nil, err
	}
	if err := plan.changeHide(edits.Hide); err != nil {
		return nil, err
	}
	plan.changeMode(edits.Mode)
	var c compiler
	c.policy(plan.want)
	if err := c.err(); err != nil {
		return nil, err
	}

	// Each pass is read back, and the last must say just what was wanted. So a layout that the editor misjudges
	// gives an error, never a different policy.
	for _, pass := range plan.passes {
		e := newEditor(doc)
		pass(e)
		edited, err := withinSize(e.result(), "YAML")
		if err != nil {
			return nil, err
		}
		if doc, err = readForEdit(edited); err != nil {
			return nil, plan.refusal()
		}
	}
	withTools := func(root *node) *node { return with(root, entryOf("tools", orEmptyMap(root.get("tools")))) }
	if !sameValue(withTools(plan.want), withTools(doc.root)) {
		return nil, plan.refusal()
	}
	return []byte(doc.text), nil
}

// editPlan is what a policy is to say, and the passes over its text that get there. No two splices of one pass meet.
type editPlan struct {
	want   *node
	passes []func(*editor)
	paths  []string // of what changes
}

func (plan *editPlan) refusal() error {
	var f faults
	what, path := "these entries cannot be changed by themselves", ""
	if len(plan.paths) == 1 {
		what, path = "this entry cannot be changed by itself", plan.paths[0]
	}
	f.addf(plan.want.at, path, "%s, because of a merge or an unusual layout; edit the whole policy", what)
	return f.err()
}

func (plan *editPlan) changeRules(rules map[string][]byte) error {
	tools := plan.want.get("tools")
	var set, removals []entry
	removed := map[string]bool{}
	for _, tool := range slices.Sorted(maps.Keys(rules)) {
		plan.paths = append(plan.paths, fieldPath("tools", tool))
		if rules[tool] != nil {
			value, err := readRule(tool, rules[tool])
			if err != nil {
				return err
			}
			set = append(set, entryOf(tool, value))
		} else if tools.get(tool) != nil {
			removed[tool], removals = true, append(removals, entryOf(tool, nil))
		}
	}
	if set == nil && removals == nil {
		return nil
	}
	plan.want = with(plan.want, entryOf("tools", with(tools, slices.Concat(set, removals)...)))
	if set != nil {
		plan.passes = append(plan.passes, func(e *editor) {
			if tools != nil && tools.kind == kindMap && !tools.isEmpty() {
				e.set(e.child(e.root(), "tools"), set...)
			} else {
				e.set(e.root(), entryOf("tools", mapOf(set...)))
			}
		})
	}
	if removals != nil {
		plan.passes = append(plan.passes, func(e *editor) { e.remove(e.child(e.root(), "tools"), removed) })
	}
	return nil
}

func (plan *editPlan) changeHide(changes map[string]bool) error {
	names, listed, changed := listOf(), map[string]bool{}, false
	var globs []*node
	eachName(plan.want.get("hide"), func(name *node) {
		if hide, given := changes[name.text]; given && !hide {
			changed = true
			return
		}
		if names.items, listed[name.text] = append(names.items, name), true; IsGlob(name.text) {
			globs = append(globs, name)
		}
	})
	var f faults
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch glob := slices.IndexFunc(globs, func(g *node) bool { return matchGlob(g.text, name) }); {
		case !utf8.ValidString(name):
			f.addf(origin, "hide", msgNameNotUTF8)
		case !changes[name] && glob >= 0:
			f.addf(globs[glob].at, "hide", "%s stays hidden by %s; narrow or remove that glob", quote(name), quote(globs[glob].text))
		case changes[name] && !listed[name]:
			names.items, changed = append(names.items, nameNode(name)), true
		}
	}
	if changed {
		plan.want, plan.paths = with(plan.want, entryOf("hide", names)), append(plan.paths, "hide")
		plan.passes = append(plan.passes, func(e *editor) { e.setNames("hide", names) })
	}
	return f.err()
}

func (plan *editPlan) changeMode(mode string) {
	now := ModeEnforce
	if written := plan.want.get("mode"); written != nil {
		now = keyword(written.text)
	}
	if mode = keyword(mode); mode != "" && mode != now {
		change := entryOf("mode", nameNode(mode))
		plan.want, plan.paths = with(plan.want, change), append(plan.paths, "mode")
		plan.passes = append(plan.passes, func(e *editor) { e.setOption(change) })
	}
}

const msgNameNotUTF8 = "the tool's name is not valid UTF-8"

func readRule(tool string, ruleJSON []byte) (*node, error) {
	if !utf8.ValidString(tool) {
		return nil, errorAt(origin, msgNameNotUTF8)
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
