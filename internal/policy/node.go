package policy

import (
	"slices"
	"strconv"
)

// maxDepth is well above what a policy needs, even with merges.
const maxDepth = 16

const msgTooDeep = "the policy is nested more than 16 levels deep"

type kind uint8

const (
	kindNull kind = iota
	kindScalar
	kindList
	kindMap
)

// node is a YAML or JSON value. A scalar stays as it was typed, since only its field knows whether 007 is a number
// or a name.
type node struct {
	kind   kind
	at     position
	text   string
	quoted bool
	items  []*node
	// written is a map's entries as they stand in the text; entries, set by flatten, is what they mean.
	written, entries []entry
	// closing is where the brace of a flow map closes. It is zero in a block map.
	closing position
}

type entry struct {
	key, value *node
	merge      bool // the key is YAML's <<
}

func (n *node) isFlow() bool {
	return n.closing != position{}
}

func (n *node) isEmpty() bool {
	return n.kind != kindScalar && len(n.items) == 0 && len(n.written) == 0
}

// get returns the value under key, or nil. A nil node has no keys.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	for _, e := range n.entries {
		if e.key.text == key {
			return e.value
		}
	}
	return nil
}

func (n *node) describe() string {
	switch n.kind {
	case kindScalar:
		return quote(n.text)
	case kindList:
		return "a list"
	case kindMap:
		return "a map"
	default:
		return "nothing"
	}
}

func fieldPath(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func itemPath(path string, i int) string {
	return path + "[" + strconv.Itoa(i) + "]"
}

// oneOrMany visits the items of a list, or a lone value that stands for a list of one.
func oneOrMany(n *node, path string, visit func(item *node, path string)) {
	if n.kind != kindList {
		visit(n, path)
		return
	}
	for i, item := range n.items {
		visit(item, itemPath(path, i))
	}
}

// flatten gives every map its entries: it reports repeated keys and applies merges, in which the map's own keys win,
// and then the earlier source.
func (f *faults) flatten(n *node, path string) {
	for i, item := range n.items {
		if item.kind != kindScalar {
			f.flatten(item, itemPath(path, i))
		}
	}
	if n.kind != kindMap {
		return
	}
	n.entries = make([]entry, 0, len(n.written))
	seen := make(map[string]position, len(n.written))
	var merge *node
	for _, e := range n.written {
		keyPath := fieldPath(path, e.key.text)
		f.flatten(e.value, keyPath)
		first, repeated := seen[e.key.text]
		switch {
		case e.merge && merge != nil:
			f.addf(e.key.at, keyPath, "repeated merge; write one, as in <<: [*a, *b]")
		case e.merge:
			merge = e.value
		case repeated:
			f.addf(e.key.at, keyPath, "repeated key %s; join it with the one on line %d", quote(e.key.text), first.line)
		default:
			seen[e.key.text] = e.key.at
			n.entries = append(n.entries, e)
		}
	}
	if merge == nil {
		return
	}
	oneOrMany(merge, fieldPath(path, "<<"), func(source *node, path string) {
		if source.kind != kindMap {
			f.addf(source.at, path, "expected a map to merge, found %s", source.describe())
		}
		for _, e := range source.entries {
			if _, overridden := seen[e.key.text]; !overridden {
				seen[e.key.text] = e.key.at
				n.entries = append(n.entries, e)
			}
		}
	})
}

// sameValue compares two flattened values, whatever their layout and key order.
func sameValue(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.kind != b.kind || a.text != b.text || len(a.items) != len(b.items) || len(a.entries) != len(b.entries) {
		return false
	}
	for i := range a.items {
		if !sameValue(a.items[i], b.items[i]) {
			return false
		}
	}
	values := make(map[string]*node, len(b.entries))
	for _, e := range b.entries {
		values[e.key.text] = e.value
	}
	for _, e := range a.entries {
		if !sameValue(e.value, values[e.key.text]) {
			return false
		}
	}
	return true
}

// with returns a copy of a map with the entries set. One with a nil value is removed.
func with(n *node, changes ...entry) *node {
	changed := make(map[string]bool, len(changes))
	for _, e := range changes {
		changed[e.key.text] = true
	}
	c := *orEmptyMap(n)
	c.entries = slices.DeleteFunc(slices.Clone(c.entries), func(e entry) bool { return changed[e.key.text] })
	c.entries = slices.DeleteFunc(append(c.entries, changes...), func(e entry) bool { return e.value == nil })
	c.written = c.entries
	return &c
}

func orEmptyMap(n *node) *node {
	if n == nil || n.kind == kindNull {
		return &node{kind: kindMap}
	}
	return n
}

func mapOf(entries ...entry) *node {
	return with(nil, entries...)
}

func listOf(items ...*node) *node {
	return &node{kind: kindList, at: origin, items: items}
}

func entryOf(key string, value *node) entry {
	return entry{key: nameNode(key), value: value}
}

func nameNode(name string) *node {
	return &node{kind: kindScalar, at: origin, text: name, quoted: true}
}

// eachName visits the names in a value that may be left out, null, one name or a list.
func eachName(n *node, visit func(*node)) {
	if n != nil && n.kind != kindNull {
		oneOrMany(n, "", func(name *node, _ string) { visit(name) })
	}
}
