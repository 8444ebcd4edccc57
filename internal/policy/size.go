package policy

import "github.com/toolgate/toolgate/internal/policy/syntax"

// maxCompiledSize bounds the memory of one policy. Aliases and patterns let a short text compile to far more than its size.
const maxCompiledSize = 128 << 20

const msgCompiledTooLarge = "the policy would take more than 128 MiB of memory; use fewer rules, conditions or patterns"

// These are in bytes. TestSizeIsNearTheHeapThatAPolicyTakes holds them to what is measured.
const (
	policyOverhead = 1024
	valueOverhead  = 416
	schemaOverhead = 2 // for each unit of its weight
)

// valueSize estimates what a flattened value compiles to, apart from its expressions. A rule keeps its path as its name.
func valueSize(n *syntax.Node, pathLength int) int64 {
	size := int64(valueOverhead + pathLength + len(n.Text))
	for _, item := range n.Items {
		size += valueSize(item, pathLength)
	}
	for _, e := range n.Entries {
		size += int64(len(e.Key.Text)) + valueSize(e.Value, pathLength+len(e.Key.Text))
	}
	return size
}

// grow adds to the size of the policy, and reports whether that is still within bounds.
func (c *compiler) grow(n *syntax.Node, path string, size int64) bool {
	if c.size += size; c.size > maxCompiledSize {
		c.Addf(n.At, path, msgCompiledTooLarge)
		return false
	}
	return true
}
