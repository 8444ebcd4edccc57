package policy

import (
	"cmp"
	"math"
	"slices"

	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/wire"
)

// maxReadName bounds the work of matching a URI.
const maxReadName = 4096

// spellingCopies is how many more times an entry holds its pattern than a tool's entry does.
const spellingCopies = 7

const reasonUnclearRead = "The request does not name plainly what it reads, in at most 4,096 bytes."

// ReadRules is the entries under resources or under prompts, the most specific first.
type ReadRules struct {
	Section   string
	Entries   []ReadEntry
	spellings func(string) spellings
}

// ReadEntry is the rules under one URI, name or glob.
type ReadEntry struct {
	Pattern   string // as written
	Rules     []Rule
	spellings spellings
	literals  int // an exact name outranks every glob
}

// ReadRules returns the rules for wire.MethodResourcesRead or wire.MethodPromptsGet.
func (p *Policy) ReadRules(method string) ReadRules {
	if method == wire.MethodResourcesRead {
		return p.Resources
	}
	return p.Prompts
}

// DecideRead answers a resources/read or a prompts/get, which is allowed unless a rule says otherwise.
// The name of call's tool is the URI or the prompt's name, and is empty if that is in doubt.
func (p *Policy) DecideRead(method string, call Call) Decision {
	e := evaluation{policy: p, call: call, read: method}
	return e.decideRead(p.ReadRules(method))
}

// DecideReadAssuming is to DecideRead as DecideAssuming is to Decide.
func (p *Policy) DecideReadAssuming(method, name string, selects func(Selector) bool) Decision {
	e := evaluation{policy: p, call: Call{Tool: Tool{Name: name}}, assume: selects}
	return e.decideRead(p.ReadRules(method))
}

func (e *evaluation) decideRead(rules ReadRules) Decision {
	decider := e.inspectArguments(e.tighten(cmp.Or(e.readDecider(rules), noOpinion)))
	if decider.Action != Deny {
		decider = cmp.Or(e.price(decider), decider)
	}
	return e.explainFlows(e.policy.decision(decider, e.limits))
}

// readDecider stops at the most specific entries that decide the name however a server reads it.
// An entry that matches only some readings can tighten that answer, and never loosen it.
func (e *evaluation) readDecider(rules ReadRules) (strictest *Rule) {
	name := e.call.Tool.Name
	if len(rules.Entries) == 0 {
		return nil
	}
	if name == "" || len(name) > maxReadName {
		return denial(rules.Section, reasonUnclearRead)
	}
	asked, decidedAt := rules.spellings(name), -1
	e.call.Tool.Name = asked.resolved
	for _, entry := range rules.Entries {
		if entry.literals < decidedAt {
			break
		}
		surely, possibly := entry.spellings.match(asked)
		if !possibly {
			continue
		}
		r, _ := e.try(entry.Rules, "")
		if r != nil && surely {
			decidedAt = entry.literals
		}
		if r != nil && (surely || r.Action != Allow) && (strictest == nil || r.stricterThan(strictest)) {
			strictest = r
		}
	}
	return strictest
}

// readRules gives each entry one count, whatever it matches: an agent can make up any number of URIs.
func (c *compiler) readRules(n *syntax.Node, path string, spell func(string) spellings) ReadRules {
	if n.Kind != syntax.Map && n.Kind != syntax.Null {
		c.Addf(n.At, path, `expected a map from names or globs to rules, such as '"*": deny', found %s`, n.Describe())
	}
	section := ReadRules{Section: path, spellings: spell}
	for _, e := range n.Entries {
		pattern, entryPath := e.Key.Text, syntax.FieldPath(path, e.Key.Text)
		c.Name(e.Key, entryPath)
		if !c.grow(e.Key, entryPath, int64(spellingCopies*len(pattern))) {
			break
		}
		counted := path + "\n" + pattern // no tool's name holds a line break
		entry := ReadEntry{Pattern: pattern, Rules: c.rules(e.Value, entryPath, counted), spellings: spell(pattern), literals: math.MaxInt}
		if IsGlob(pattern) {
			entry.literals = countLiterals(pattern)
		}
		section.Entries = append(section.Entries, entry)
	}
	slices.SortFunc(section.Entries, func(a, b ReadEntry) int {
		return cmp.Or(cmp.Compare(b.literals, a.literals), cmp.Compare(a.Pattern, b.Pattern))
	})
	return section
}
