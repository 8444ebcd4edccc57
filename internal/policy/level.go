package policy

import (
	"slices"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// Level says how much of the policy format a worker enforces. A release that adds to the format raises it.
type Level int

const (
	// FirstLevel is that of the first release, whose workers report no level.
	FirstLevel Level = 1
	// CurrentLevel is that of this program.
	CurrentLevel Level = 2
)

// Level returns the lowest level at which a worker enforces the whole policy.
func (p *Policy) Level() Level {
	if len(p.NewFields) > 0 {
		return CurrentLevel
	}
	return FirstLevel
}

// shape is what may stand at one place in a policy, or in each item of a list there. The zero value is any scalar.
type shape struct {
	keys  map[string]shape
	named *shape   // of each value, in a map whose keys the author chooses
	words []string // the scalars, if only some are allowed
}

// firstFormat is the format at FirstLevel. It is never edited, so whatever the parser learns later counts as new.
var firstFormat = func() shape {
	words := func(words ...string) shape { return shape{words: words} }
	limit := shape{keys: map[string]shape{"max": {}, "window": {}, "cost": {}, "per": words("session", "agent", "server")}}
	rule := words("allow", "deny", "require_approval", "rate_limit")
	rule.keys = map[string]shape{
		"action": rule, "reason": {}, "agents": {}, "when": {}, "rate_limit": limit,
		"approval": {keys: map[string]shape{"hold": {}, "expires": {}}},
	}
	method := words("allow", "deny")
	method.keys = map[string]shape{"action": method, "reason": {}}
	return shape{keys: map[string]shape{
		"version": {}, "hide": {}, "rate_limit": limit, "tools": {named: &rule}, "methods": {named: &method},
		"default": words("allow", "deny", "require_approval"), "mode": words("enforce", "shadow"), "on_change": words("block", "warn"),
		"categories": {keys: map[string]shape{"read": rule, "write": rule, "execute": rule, "financial": rule, "destructive": rule, "unknown": rule}},
	}}
}()

// findNew marks each key and word under n that known does not have.
func (c *compiler) findNew(n *syntax.Node, path string, known shape) {
	if n.Kind == syntax.Scalar && known.words != nil && !slices.Contains(known.words, syntax.Keyword(n.Text)) {
		c.markNew(path + ": " + syntax.Keyword(n.Text))
	}
	for i, item := range n.Items {
		c.findNew(item, syntax.ItemPath(path, i), known)
	}
	for _, e := range n.Entries {
		field := syntax.FieldPath(path, e.Key.Text)
		if value, found := known.keys[e.Key.Text]; found {
			c.findNew(e.Value, field, value)
		} else if known.named != nil {
			c.findNew(e.Value, field, *known.named)
		} else {
			c.markNew(field)
		}
	}
}

// markNew notes a field that needs CurrentLevel. New keys and words are found unasked; call it for text that an older
// worker would read and take to mean less, or for a new name inside a scalar such as a condition.
func (c *compiler) markNew(field string) {
	c.newFields = append(c.newFields, field)
}
