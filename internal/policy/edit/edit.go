// Package edit changes parts of a policy's text, and leaves its comments, order and layout as they were.
//
// Every result is read back. If it does not say just what was asked for, the edit fails.
package edit

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/syntax"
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
	// Arguments sets entries in arguments. Each value is a JSON Schema. Nil removes the entry.
	Arguments map[string][]byte
	// ValidateArguments sets that key, or is nil to leave it.
	ValidateArguments *bool
	// Labels sets entries in labels. Each value is a JSON list. Nil removes the entry.
	Labels map[string][]byte
	// AddFlow is one more flow, in JSON, or nil.
	AddFlow []byte
}

// SetRule is Apply for one entry in tools.
func SetRule(src []byte, tool string, ruleJSON []byte) ([]byte, error) {
	return Apply(src, Edits{Rules: map[string][]byte{tool: append([]byte{}, ruleJSON...)}})
}

// DeleteRule is Apply for removing one entry in tools. Its error is ErrNoRule or a syntax.Errors.
func DeleteRule(src []byte, tool string) ([]byte, error) {
	doc, err := readForEdit(src)
	if err != nil {
		return nil, err
	}
	if doc.Root.Get("tools").Get(tool) == nil {
		return nil, ErrNoRule
	}
	return apply(doc, Edits{Rules: map[string][]byte{tool: nil}})
}

// Apply returns the policy, as YAML, with all the edits made. Comments, order and the meaning of everything else stay
// as they were. An edit that asks for what is already so changes nothing.
//
// Its error is a syntax.Errors. For a fault in a rule's JSON, the position is within that JSON.
func Apply(src []byte, edits Edits) ([]byte, error) {
	doc, err := readForEdit(src)
	if err != nil {
		return nil, err
	}
	return apply(doc, edits)
}

func apply(doc *syntax.Document, edits Edits) ([]byte, error) {
	p := plan{want: doc.Root}
	err := cmp.Or(p.changeEntries("tools", edits.Rules), p.changeEntries("arguments", edits.Arguments),
		p.changeEntries("labels", edits.Labels), p.changeHide(edits.Hide), p.addFlow(edits.AddFlow))
	if err != nil {
		return nil, err
	}
	p.changeOption("mode", policy.ModeEnforce, syntax.StringOf(syntax.Keyword(edits.Mode)))
	if validate := edits.ValidateArguments; validate != nil {
		p.changeOption("validate_arguments", "false", &syntax.Node{Kind: syntax.Scalar, At: syntax.Start, Text: strconv.FormatBool(*validate)})
	}
	if _, err := policy.Compile(p.want); err != nil {
		return nil, err
	}

	// Each pass is read back, and the last must say just what was wanted. So a layout that the editor misjudges
	// gives an error, never a different policy.
	for _, pass := range p.passes {
		e := newEditor(doc)
		pass(e)
		edited, err := syntax.WithinSize(e.result(), "YAML")
		if err != nil {
			return nil, err
		}
		if doc, err = readForEdit(edited); err != nil {
			return nil, p.refusal()
		}
	}
	withSections := func(root *syntax.Node) *syntax.Node {
		section := func(key string) syntax.Entry { return syntax.EntryOf(key, syntax.OrEmptyMap(root.Get(key))) }
		return syntax.With(root, section("tools"), section("arguments"), section("labels"))
	}
	if !sameValue(withSections(p.want), withSections(doc.Root)) {
		return nil, p.refusal()
	}
	return []byte(doc.Text), nil
}

// plan is what a policy is to say, and the passes over its text that get there. No two splices of one pass meet.
type plan struct {
	want   *syntax.Node
	passes []func(*editor)
	paths  []string // of what changes
}

func (p *plan) refusal() error {
	var f syntax.Checker
	what, path := "these entries cannot be changed by themselves", ""
	if len(p.paths) == 1 {
		what, path = "this entry cannot be changed by itself", p.paths[0]
	}
	f.Addf(p.want.At, path, "%s, because of a merge or an unusual layout; edit the whole policy", what)
	return f.Err()
}

// changeEntries sets and removes entries in the map under a top-level key.
func (p *plan) changeEntries(key string, values map[string][]byte) error {
	section := p.want.Get(key)
	var set, removals []syntax.Entry
	removed := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p.paths = append(p.paths, syntax.FieldPath(key, name))
		if values[name] != nil {
			value, err := readEntry(key, name, values[name])
			if err != nil {
				return err
			}
			set = append(set, syntax.EntryOf(name, value))
		} else if section.Get(name) != nil {
			removed[name], removals = true, append(removals, syntax.EntryOf(name, nil))
		}
	}
	if set == nil && removals == nil {
		return nil
	}
	p.want = syntax.With(p.want, syntax.EntryOf(key, syntax.With(section, slices.Concat(set, removals)...)))
	if set != nil {
		p.passes = append(p.passes, func(e *editor) {
			if section != nil && section.Kind == syntax.Map && !section.IsEmpty() {
				e.set(e.child(e.root(), key), set...)
			} else {
				e.set(e.root(), syntax.EntryOf(key, syntax.MapOf(set...)))
			}
		})
	}
	if removals != nil {
		p.passes = append(p.passes, func(e *editor) { e.remove(e.child(e.root(), key), removed) })
	}
	return nil
}

func (p *plan) changeHide(changes map[string]bool) error {
	names, listed, changed := syntax.ListOf(), map[string]bool{}, false
	var globs []*syntax.Node
	syntax.EachName(p.want.Get("hide"), func(name *syntax.Node) {
		if hide, given := changes[name.Text]; given && !hide {
			changed = true
			return
		}
		if names.Items, listed[name.Text] = append(names.Items, name), true; policy.IsGlob(name.Text) {
			globs = append(globs, name)
		}
	})
	var f syntax.Checker
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch glob := slices.IndexFunc(globs, func(g *syntax.Node) bool { return policy.MatchGlob(g.Text, name) }); {
		case !utf8.ValidString(name):
			f.Addf(syntax.Start, "hide", msgNameNotUTF8)
		case !changes[name] && glob >= 0:
			f.Addf(globs[glob].At, "hide", "%s stays hidden by %s; narrow or remove that glob", syntax.Quote(name), syntax.Quote(globs[glob].Text))
		case changes[name] && !listed[name]:
			names.Items, changed = append(names.Items, syntax.StringOf(name)), true
		}
	}
	if changed {
		p.want, p.paths = syntax.With(p.want, syntax.EntryOf("hide", names)), append(p.paths, "hide")
		p.passes = append(p.passes, func(e *editor) { e.setNames("hide", names) })
	}
	return f.Err()
}

func (p *plan) addFlow(text []byte) error {
	if text == nil {
		return nil
	}
	flow, err := syntax.ReadJSON(text)
	if err != nil {
		return err
	}
	flows := syntax.ListOf(flow)
	if written := p.want.Get("flows"); written != nil {
		flows.Items = slices.Concat(written.Items, flows.Items)
	}
	change := syntax.EntryOf("flows", flows)
	p.want, p.paths = syntax.With(p.want, change), append(p.paths, "flows")
	p.passes = append(p.passes, func(e *editor) { e.set(e.root(), change) })
	return nil
}

// changeOption sets a top-level key to a word, unless that is empty.
func (p *plan) changeOption(key, ifLeftOut string, word *syntax.Node) {
	now := ifLeftOut
	if written := p.want.Get(key); written != nil {
		now = syntax.Keyword(written.Text)
	}
	if word.Text != "" && word.Text != now {
		change := syntax.EntryOf(key, word)
		p.want, p.paths = syntax.With(p.want, change), append(p.paths, key)
		p.passes = append(p.passes, func(e *editor) { e.setOption(change) })
	}
}

const msgNameNotUTF8 = "the tool's name is not valid UTF-8"

func readEntry(key, name string, text []byte) (*syntax.Node, error) {
	if !utf8.ValidString(name) {
		return nil, syntax.ErrorAt(syntax.Start, msgNameNotUTF8)
	}
	value, err := syntax.ReadJSON(text)
	if err != nil {
		return nil, err
	}
	// Checked alone, so that the positions in an error are all within this entry's JSON.
	_, err = policy.Compile(syntax.MapOf(syntax.EntryOf(key, syntax.MapOf(syntax.EntryOf(name, value)))))
	return value, err
}

// readForEdit asks only that the policy be well formed, so that an edit can mend a faulty rule.
func readForEdit(src []byte) (*syntax.Document, error) {
	doc, err := syntax.Read(src)
	if err != nil {
		return nil, err
	}
	var f syntax.Checker
	f.Flatten(doc.Root, "")
	if err := f.Err(); err != nil {
		return nil, err
	}
	switch {
	case doc.Root.Kind != syntax.Map && doc.Root.Kind != syntax.Null:
		return nil, syntax.ErrorAt(doc.Root.At, "expected a map with a tools key, found %s", doc.Root.Describe())
	case !doc.IsJSON:
		return doc, nil
	case doc.Root.IsEmpty():
		return readForEdit(nil)
	default:
		return readForEdit([]byte(syntax.BlockYAML(doc.Root, 0)))
	}
}

// sameValue compares two flattened values, whatever their layout and key order.
func sameValue(a, b *syntax.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Items) != len(b.Items) || len(a.Entries) != len(b.Entries) {
		return false
	}
	for i := range a.Items {
		if !sameValue(a.Items[i], b.Items[i]) {
			return false
		}
	}
	values := make(map[string]*syntax.Node, len(b.Entries))
	for _, e := range b.Entries {
		values[e.Key.Text] = e.Value
	}
	for _, e := range a.Entries {
		if !sameValue(e.Value, values[e.Key.Text]) {
			return false
		}
	}
	return true
}
