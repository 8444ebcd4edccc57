package toolset

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/toolset/search"
	"github.com/toolgate/toolgate/internal/wire"
)

// Visible is a member that the caller may use.
type Visible struct {
	model.ToolsetMember
	*model.Listed
	HasResources bool
	Policy       policy.Combined
	Tool         func(name string) policy.Tool
}

func (m Visible) allows(method string) bool {
	decision := m.Policy.DecideMethod(method)
	return decision.Action == policy.Allow || decision.Shadow
}

// Tool is a tool in a view.
type Tool struct {
	Entry
	Definition    jsontext.Value // as the view lists it
	OwnDefinition jsontext.Value
}

// View is what one caller sees of a toolset. It never changes.
type View struct {
	Tools                         []Tool
	Prompts, Resources, Templates []jsontext.Value
	// Size estimates its memory in bytes.
	Size int

	listing   model.Listing
	byName    map[string]int
	prompts   map[string]Entry
	resources resources
	index     func() *search.Index
}

// NewView shows those of entries, from [Tools], that members have and that no policy hides.
func NewView(listing model.Listing, entries []Entry, members []Visible) *View {
	v := &View{listing: listing, byName: map[string]int{}, prompts: map[string]Entry{}, resources: resources{
		servers: map[string]bool{}, listed: map[string][]string{}, starts: map[string][]string{}, schemes: map[string][]string{},
	}}
	v.index = sync.OnceValue(v.newIndex)
	v.addTools(entries, members)
	v.addPrompts(members)
	v.addResources(members)
	return v
}

// OwnTools returns the tools as their servers define them.
func (v *View) OwnTools() (definitions []jsontext.Value) {
	for _, tool := range v.Tools {
		definitions = append(definitions, tool.OwnDefinition)
	}
	return definitions
}

func (v *View) addTools(entries []Entry, members []Visible) {
	listing := map[string]Visible{}
	for _, m := range members {
		if m.allows(wire.MethodToolsList) {
			listing[m.Server] = m
		}
	}
	for _, e := range entries {
		if m, found := listing[e.Server]; found && m.Listed.Tools[e.Own] != nil && !m.Policy.Hides(m.Tool(e.Own)) {
			own := m.Listed.Tools[e.Own]
			v.byName[e.Name], v.Tools = len(v.Tools), append(v.Tools, Tool{e, e.Define(own).Bytes(), own})
			v.Size += 3 * len(own) // twice whole, and once in the index
		}
	}
}

func (v *View) addPrompts(members []Visible) {
	var entries []Entry
	var definitions []jsontext.Value // nil if it is not listed
	for _, m := range members {
		for _, prompt := range m.Prompts {
			name := textOf(prompt, "name")
			if !m.allows(wire.MethodPromptsList) {
				prompt = nil
			}
			entries, definitions = append(entries, Entry{Name: Prefix(m.ToolsetMember) + name, Server: m.Server, Own: name}), append(definitions, prompt)
			v.Size += 2 * len(prompt)
		}
	}
	for i, e := range settleNames(entries) {
		if v.prompts[e.Name] = e; definitions[i] != nil {
			v.Prompts = append(v.Prompts, e.Define(definitions[i]).Bytes())
		}
	}
}

func (v *View) addResources(members []Visible) {
	for _, m := range members {
		if v.resources.servers[m.Server] = true; m.HasResources {
			v.resources.serving = append(v.resources.serving, m.Server)
		}
		for _, resource := range m.Resources {
			v.resources.add(m.Server, textOf(resource, "uri"), false)
		}
		for _, template := range m.Templates {
			v.resources.add(m.Server, textOf(template, "uriTemplate"), true)
		}
	}
	present := func(m Visible, method, key string, own []jsontext.Value) (shown []jsontext.Value) {
		if !m.allows(method) {
			return nil
		}
		for _, entry := range own {
			object, _ := wire.ParseObject(entry)
			uri, _ := object.Text(key)
			shown = append(shown, object.With(key, wire.Quote(v.URI(m.Server, uri))).Bytes())
			v.Size += 2 * len(entry)
		}
		return shown
	}
	for _, m := range members {
		v.Resources = append(v.Resources, present(m, wire.MethodResourcesList, "uri", m.Resources)...)
		v.Templates = append(v.Templates, present(m, wire.MethodTemplatesList, "uriTemplate", m.Templates)...)
	}
}

func textOf(object jsontext.Value, key string) string {
	members, _ := wire.ParseObject(object)
	text, _ := members.Text(key)
	return text
}

// ListedTools returns what tools/list answers with.
func (v *View) ListedTools() []jsontext.Value {
	if v.listing == model.ListSearch {
		return searchDefinitions
	}
	definitions := make([]jsontext.Value, len(v.Tools))
	for i, tool := range v.Tools {
		definitions[i] = tool.Definition
	}
	return definitions
}

// FindTool finds a tool by its listed name.
func (v *View) FindTool(name string) (Tool, bool) {
	if i, found := v.byName[name]; found {
		return v.Tools[i], true
	}
	return Tool{}, false
}

// FindPrompt finds a prompt by its listed name.
func (v *View) FindPrompt(name string) (Entry, bool) {
	e, found := v.prompts[name]
	return e, found
}

// Tokens estimates how much of a model's context definitions take, at four bytes a token.
func Tokens(definitions ...jsontext.Value) (tokens int) {
	for _, definition := range definitions {
		tokens += (len(definition) + 3) / 4
	}
	return tokens
}
