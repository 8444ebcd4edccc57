package snapshot

import (
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/argschema"
)

// toolTable is a server's tools by name. A worker may hold a million, so they
// are packed into two blocks with no pointer in them for the collector to follow.
type toolTable struct {
	text  string
	tools []packedTool // in order of name

	schemas []argschema.Input // in the same order; nil unless the policy validates arguments
}

type packedTool struct {
	name, category, severity, hash, accepted excerpt
	proposed                                 policy.ProposedLabels
	gone, clashes                            bool
}

// excerpt is a part of a table's text.
type excerpt struct{ start, end uint32 }

func newToolTable(tools []model.ToolConfig) toolTable {
	tools = slices.SortedFunc(slices.Values(tools), func(a, b model.ToolConfig) int { return strings.Compare(a.Name, b.Name) })
	var text []byte
	placed := make(map[string]excerpt, 2*len(tools))
	place := func(word string) excerpt {
		at, found := placed[word]
		if !found {
			at = excerpt{uint32(len(text)), uint32(len(text) + len(word))} //nolint:gosec // a server's tools are capped far below that
			text, placed[word] = append(text, word...), at
		}
		return at
	}
	packed := make([]packedTool, len(tools))
	for i, tool := range tools {
		packed[i].name = place(tool.Name) // side by side, for the search
	}
	for i, tool := range tools {
		packed[i] = packedTool{packed[i].name, place(tool.Category), place(tool.Severity), place(tool.Hash), place(tool.Accepted), tool.Proposed, tool.Gone, tool.Clashes}
	}
	return toolTable{text: string(text), tools: packed}
}

func (t toolTable) read(part excerpt) string { return t.text[part.start:part.end] }

func (t toolTable) index(name string) (_ int, known bool) {
	return slices.BinarySearchFunc(t.tools, name, func(tool packedTool, name string) int { return strings.Compare(t.read(tool.name), name) })
}

func (t toolTable) withSchemas(byName map[string]argschema.Input) toolTable {
	t.schemas = make([]argschema.Input, len(t.tools))
	for i, tool := range t.tools {
		t.schemas[i] = byName[t.read(tool.name)]
	}
	return t
}

func (t toolTable) schema(name string) argschema.Input {
	if i, known := t.index(name); known && t.schemas != nil {
		return t.schemas[i]
	}
	return argschema.Input{}
}

func (t toolTable) find(name string) (_ model.ToolConfig, known bool) {
	i, known := t.index(name)
	if !known {
		return model.ToolConfig{}, false
	}
	return t.at(i), true
}

func (t toolTable) all() []model.ToolConfig {
	tools := make([]model.ToolConfig, len(t.tools))
	for i := range tools {
		tools[i] = t.at(i)
	}
	return tools
}

func (t toolTable) at(i int) model.ToolConfig {
	tool := &t.tools[i]
	return model.ToolConfig{
		Name: t.read(tool.name), Category: t.read(tool.category), Severity: t.read(tool.severity), Proposed: tool.proposed,
		Hash: t.read(tool.hash), Accepted: t.read(tool.accepted), Gone: tool.gone, Clashes: tool.clashes,
	}
}
