package policy

import (
	"slices"

	"github.com/toolgate/toolgate/internal/inspect"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

const (
	inspectKey = "inspect"

	// Each pattern reads all of a reply once more.
	maxInspectRules = 50
	maxPatterns     = 16
	patternSize     = 128 << 10 // of the largest, compiled

	leastResultBytes = 1
	mostResultBytes  = 1 << 30
)

var (
	inspectKeys     = syntax.Keys("in", "find", "action", "tools", "reason", "agents", "people", "groups", "servers", "approval")
	patternKeys     = syntax.Keys("name", "pattern")
	inspectPlaces   = syntax.Words("place", "results", "arguments")
	resultActions   = syntax.Words("action for results", string(Redact), string(Refuse), string(Flag))
	argumentActions = syntax.Words("action for arguments", string(Refuse), string(Hold), string(Flag))
)

func (c *compiler) inspectRule(n *syntax.Node, path string) InspectRule {
	r := InspectRule{Rule: Rule{Name: path, Decides: true, approval: defaultApproval}}
	place := ""
	understood := c.Fields(n, path, inspectKeys, func(key string, value *syntax.Node, path string) {
		switch key {
		case "in":
			place = c.Word(value, path, inspectPlaces)
		case "find":
			r.Find = c.detectors(value, path)
		case "tools":
			r.Tools, _ = c.selection(value, path, "tool")
		case "action": // its words depend on the place
		default:
			c.ruleField(&r.Rule, key, value, path)
		}
	})
	if understood && (n.Get("in") == nil || n.Get("find") == nil || n.Get("action") == nil) {
		c.Addf(n.At, path, `a rule under inspect needs in, find and action, as in "{in: results, find: [secrets], action: redact}"`)
	}
	if place == "" || n.Get("action") == nil {
		return r
	}
	allowed := resultActions
	if r.InArguments = place == "arguments"; r.InArguments {
		allowed = argumentActions
	}
	r.Does = InspectAction(c.Word(n.Get("action"), syntax.FieldPath(path, "action"), allowed))
	if r.Action = Allow; r.Does == Refuse || r.Does == Hold {
		r.Action = actionsByName[string(r.Does)]
	}
	if n.Get("approval") != nil && r.Does != Hold {
		c.Addf(n.Get("approval").At, syntax.FieldPath(path, "approval"), `these settings need "action: require_approval"`)
	}
	return r
}

func (c *compiler) detectors(n *syntax.Node, path string) (detectors []inspect.Detector) {
	if n.IsEmpty() {
		c.Addf(n.At, path, "nothing is named; write a kind, as in [secrets]")
		return nil
	}
	builtin := inspect.Builtin()
	kinds := make([]string, len(builtin))
	for i, detector := range builtin {
		kinds[i] = detector.Kind()
	}
	syntax.OneOrMany(n, path, func(item *syntax.Node, path string) {
		if item.Kind == syntax.Map {
			detectors = append(detectors, c.pattern(item, path))
		} else if i := slices.Index(kinds, c.Word(item, path, syntax.Words("kind", kinds...))); i >= 0 {
			detectors = append(detectors, builtin[i])
		}
	})
	return detectors
}

func (c *compiler) pattern(n *syntax.Node, path string) (detector inspect.Detector) {
	texts := map[string]string{}
	understood := c.Fields(n, path, patternKeys, func(key string, value *syntax.Node, path string) {
		if text, ok := c.Text(value, path); ok {
			texts[key] = text
		}
	})
	var err error
	switch c.patterns++; {
	case !understood:
	case len(texts) < len(patternKeys.Words):
		c.Addf(n.At, path, `a pattern needs a name and a regular expression, as in {name: ticket, pattern: 'T-\d{6}'}`)
	case c.patterns > maxPatterns:
		c.Addf(n.At, path, "a policy may have at most %d patterns; join some with |", maxPatterns)
	case inspect.CheckKind(texts["name"]) != nil:
		c.Addf(n.Get("name").At, syntax.FieldPath(path, "name"), "%v", inspect.CheckKind(texts["name"]))
	case c.grow(n, path, patternSize):
		// Text would trim it, and a space at its end is a part of it.
		if detector, err = inspect.Pattern(texts["name"], n.Get("pattern").Text); err != nil {
			c.Addf(n.Get("pattern").At, syntax.FieldPath(path, "pattern"), "the pattern cannot be used: %v", err)
		}
	}
	return detector
}

func (c *compiler) maxResultBytes(n *syntax.Node, path string) int {
	text, ok := c.Text(n, path)
	size := syntax.WholeNumber(text)
	if ok && (size < leastResultBytes || size > mostResultBytes) {
		c.Addf(n.At, path, "expected a whole number of bytes from 1 to %d, such as 200000, found %s", mostResultBytes, syntax.Quote(text))
	}
	return int(min(size, mostResultBytes))
}
