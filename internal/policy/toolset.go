package policy

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// RuleLookalike is the Rule of a call whose name is a variant of a tool's.
const RuleLookalike = "lookalike"

// KnownTool is a tool that a server has.
type KnownTool struct {
	Tool
	Definition jsontext.Value // as the server lists it; may be empty
}

// Toolset is a server's tools. The zero value knows of none.
type Toolset struct {
	tools  []KnownTool
	byName map[string]int
	folded map[string]string
}

// NewToolset indexes tools, and keeps their order.
func NewToolset(tools []KnownTool) Toolset {
	ts := Toolset{tools: tools, byName: make(map[string]int, len(tools)), folded: make(map[string]string, len(tools))}
	for i, tool := range tools {
		ts.byName[tool.Name], ts.folded[fold(tool.Name)] = i, tool.Name
	}
	return ts
}

func (ts Toolset) has(name string) bool {
	_, known := ts.byName[name]
	return known
}

// Tool finds a tool. One that the server was never seen to have counts as new.
func (ts Toolset) Tool(name string) Tool {
	if i, known := ts.byName[name]; known {
		return ts.tools[i].Tool
	}
	return Tool{Name: name, Changed: true}
}

// Explain is Policy.Explain on this server, where a variant of a tool's name is refused before any rule is asked.
func (ts Toolset) Explain(p *Policy, call Call) Explanation {
	if d, refused := ts.lookalike(p, call.Tool.Name); refused {
		return Explanation{Decision: d, Steps: []Step{{Rule: d.Rule, Result: Matched, Action: d.Action, Reason: d.Reason}}}
	}
	return p.Explain(call)
}

func (ts Toolset) decide(p *Policy, call Call) Decision {
	if d, refused := ts.lookalike(p, call.Tool.Name); refused {
		return d
	}
	return p.Decide(call)
}

func (ts Toolset) lookalike(p *Policy, name string) (Decision, bool) {
	if ts.has(name) {
		return Decision{}, false
	}
	actual, found := ts.folded[fold(name)]
	if !found {
		actual, found = p.Lookalike(name)
	}
	return Decision{Action: Hide, Rule: RuleLookalike, Reason: fmt.Sprintf("The name is a variant of %q.", actual)}, found
}

// arguments returns the properties of the tool's input schema, unless the schema allows for others than those.
func (t KnownTool) arguments() (properties map[string]jsontext.Value, complete bool) {
	var definition struct {
		Schema map[string]jsontext.Value `json:"inputSchema"`
	}
	if json.Unmarshal(t.Definition, &definition) != nil || json.Unmarshal(definition.Schema["properties"], &properties) != nil {
		return nil, false
	}
	for _, opening := range []string{"$ref", "allOf", "anyOf", "oneOf", "then", "patternProperties", "additionalProperties"} {
		if value, given := definition.Schema[opening]; given && value.Kind() != 'f' {
			return nil, false
		}
	}
	return properties, true
}
