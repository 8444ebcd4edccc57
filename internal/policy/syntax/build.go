package syntax

import "slices"

// With returns a copy of a map with the entries set. One with a nil value is removed.
func With(n *Node, changes ...Entry) *Node {
	changed := make(map[string]bool, len(changes))
	for _, e := range changes {
		changed[e.Key.Text] = true
	}
	c := *OrEmptyMap(n)
	c.Entries = slices.DeleteFunc(slices.Clone(c.Entries), func(e Entry) bool { return changed[e.Key.Text] })
	c.Entries = slices.DeleteFunc(append(c.Entries, changes...), func(e Entry) bool { return e.Value == nil })
	c.Written = c.Entries
	return &c
}

// OrEmptyMap takes a value that is left out, or null, for a map with no entries.
func OrEmptyMap(n *Node) *Node {
	if n == nil || n.Kind == Null {
		return &Node{Kind: Map}
	}
	return n
}

// MapOf builds a flattened map.
func MapOf(entries ...Entry) *Node {
	return With(nil, entries...)
}

// ListOf builds a list.
func ListOf(items ...*Node) *Node {
	return &Node{Kind: List, At: Start, Items: items}
}

// EntryOf builds an entry of a map.
func EntryOf(key string, value *Node) Entry {
	return Entry{Key: StringOf(key), Value: value}
}

// StringOf builds a scalar that is never read as a number.
func StringOf(text string) *Node {
	return &Node{Kind: Scalar, At: Start, Text: text, Quoted: true}
}
