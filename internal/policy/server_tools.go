package policy

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// KnownTool is a tool that a server has.
type KnownTool struct {
	Tool
	Definition jsontext.Value // as the server lists it; may be empty
}

// ServerTools is a server's tools. The zero value knows of none.
type ServerTools struct {
	tools  []KnownTool
	byName map[string]int
	folded map[string]string
}

// NewServerTools indexes tools, and keeps their order.
func NewServerTools(tools []KnownTool) ServerTools {
	ts := ServerTools{tools: tools, byName: make(map[string]int, len(tools)), folded: make(map[string]string, len(tools))}
	for i, tool := range tools {
		ts.byName[tool.Name], ts.folded[wire.Fold(tool.Name)] = i, tool.Name
	}
	return ts
}

// All returns the tools in their order. The caller must not change them.
func (ts ServerTools) All() []KnownTool {
	return ts.tools
}

// Has reports whether the server has a tool of exactly this name.
func (ts ServerTools) Has(name string) bool {
	_, known := ts.byName[name]
	return known
}

// Tool finds a tool. One that the server was never seen to have counts as new.
func (ts ServerTools) Tool(name string) Tool {
	if i, known := ts.byName[name]; known {
		return ts.tools[i].Tool
	}
	return Tool{Name: name, Changed: true}
}

// Explain is Combined.Explain on this server, where a variant of a tool's name is refused before any rule is asked.
func (ts ServerTools) Explain(p Combined, call Call) Explanation {
	if d, refused := ts.lookalike(p, call.Tool.Name); refused {
		return Explanation{Decision: d, Steps: []Step{{Rule: d.Rule, Result: Matched, Action: d.Action, Reason: d.Reason}}}
	}
	return p.Explain(call)
}

// Decide is Explain without the steps.
func (ts ServerTools) Decide(p Combined, call Call) Decision {
	if d, refused := ts.lookalike(p, call.Tool.Name); refused {
		return d
	}
	return p.Decide(call)
}
