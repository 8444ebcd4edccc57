package toolset

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/toolset/search"
	"github.com/toolgate/toolgate/internal/wire"
)

// The two tools of a search listing.
const (
	SearchTools = "search_tools"
	RunTool     = "run_tool"
)

const (
	defaultFound = 5
	maxFound     = 50
)

var searchDefinitions = []jsontext.Value{
	jsontext.Value(`{"name":"search_tools",` +
		`"description":"Find the tools for a task. Many more are available than are listed, so search before you conclude that there is none. ` +
		`Returns each tool's name, description and input schema, best first. Call one with run_tool.",` +
		`"inputSchema":{"type":"object","properties":{` +
		`"query":{"type":"string","description":"What you want to do, in a few words, such as: create github issue"},` +
		`"limit":{"type":"integer","minimum":1,"maximum":50,"default":5}},"required":["query"]},` +
		`"annotations":{"readOnlyHint":true}}`),
	jsontext.Value(`{"name":"run_tool","description":"Call a tool that search_tools has found.",` +
		`"inputSchema":{"type":"object","properties":{` +
		`"name":{"type":"string","description":"The tool's name, exactly as search_tools gave it"},` +
		`"arguments":{"type":"object","description":"As the tool's input schema describes them"}},"required":["name"]}}`),
}

func (v *View) newIndex() *search.Index {
	documents := make([]search.Document, len(v.Tools))
	for i, tool := range v.Tools {
		definition, _ := wire.ParseObject(tool.Definition)
		documents[i].Name = tool.Name
		documents[i].Description, _ = definition.Text("description")
		for _, property := range definition.Child("inputSchema").Child("properties") {
			documents[i].Arguments = append(documents[i].Arguments, string(property.Name))
		}
	}
	return search.New(documents)
}

// Search answers a call of search_tools with its structured content.
func (v *View) Search(arguments jsontext.Value) (jsontext.Value, error) {
	asked := struct {
		Query string   `json:"query"`
		Limit *float64 `json:"limit"`
	}{}
	if json.Unmarshal(arguments, &asked) != nil || strings.TrimSpace(asked.Query) == "" || asked.Limit != nil && *asked.Limit < 1 {
		return nil, errors.New(`search_tools needs a "query" of a few words, and takes a "limit" from 1 to 50`)
	}
	limit := defaultFound
	if asked.Limit != nil {
		limit = int(min(*asked.Limit, maxFound))
	}
	var found []jsontext.Value
	for _, i := range v.index().Find(asked.Query, limit) {
		definition, _ := wire.ParseObject(v.Tools[i].Definition)
		var brief wire.Object
		for _, key := range []string{"name", "description", "inputSchema"} {
			if value := definition.Get(key); value != nil {
				brief = brief.With(key, value)
			}
		}
		found = append(found, brief.Bytes())
	}
	return wire.Object{}.With("tools", wire.Array(found)).Bytes(), nil
}

// UnwrapRun returns the tool that a call of run_tool names, and its arguments.
func UnwrapRun(arguments jsontext.Value) (name string, inner jsontext.Value, _ error) {
	outer, _ := wire.ParseObject(arguments)
	name, _ = outer.Text("name")
	if inner = outer.Get("arguments"); inner.Kind() == 'n' {
		inner = nil
	}
	// Arguments beside the name would be dropped, and the tool run without them.
	if !wire.ValidName(name) || inner != nil && inner.Kind() != '{' || len(outer.Without("name").Without("arguments")) > 0 {
		return "", nil, errors.New(`run_tool takes only a tool's "name" and, as an object, its "arguments"`)
	}
	return name, inner, nil
}
