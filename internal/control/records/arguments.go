package records

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/risk"
)

const (
	// pathPartPattern lets a value be one segment of a path and no more: it has no / \ ? # % or space, and is not "..".
	pathPartPattern = `^[A-Za-z0-9_][A-Za-z0-9_.:@!-]*$`
	// maxPathArguments leaves room in a policy for all of their constraints.
	maxPathArguments = 100
)

// PathArgument warns of a string argument that a server may paste into a path.
type PathArgument struct {
	Name       string         `json:"name"`
	Tools      []string       `json:"tools" doc:"Those that take it as any text"`
	Message    string         `json:"message"`
	Constraint jsontext.Value `json:"constraint" doc:"A schema for it, to put under the policy's arguments"`
}

// presentTools is presentTool, with what is known of each tool's arguments.
func presentTools(tools []model.Tool, rules policy.Combined) []Tool {
	shown, inputs := make([]Tool, len(tools)), make([]argschema.Input, len(tools))
	for i, tool := range tools {
		shown[i] = presentTool(tool, rules)
		shown[i].PathArguments = pathArgumentNames(shown[i].InputSchema, rules)
		definition := tool.AcceptedJSON
		if tool.Status() == model.New {
			definition = tool.JSON
		}
		inputs[i] = argschema.InputOf(definition)
	}
	for i, problem := range argschema.Problems(inputs) {
		shown[i].SchemaProblem = problem
	}
	return shown
}

func pathArgumentNames(inputSchema jsontext.Value, rules policy.Combined) (names []string) {
	for _, argument := range argschema.Declared(inputSchema) {
		constrained := rules.Own != nil && rules.Constrains(argument.Name)
		if argument.FreeText && !constrained && risk.LooksLikePathPart(argument.Name, argument.Description) {
			names = append(names, argument.Name)
		}
	}
	return names
}

// PathArguments gathers the tools' path arguments by name, those of the most tools first.
func PathArguments(tools []Tool) []PathArgument {
	takenBy, types := map[string][]string{}, map[string][]string{}
	for _, tool := range tools {
		for _, name := range tool.PathArguments {
			takenBy[name] = append(takenBy[name], tool.Name)
		}
		for _, argument := range argschema.Declared(tool.InputSchema) {
			types[argument.Name] = append(types[argument.Name], argument.Types...)
		}
	}
	names := slices.SortedFunc(maps.Keys(takenBy), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(takenBy[b]), len(takenBy[a])), cmp.Compare(a, b))
	})
	arguments := make([]PathArgument, min(len(names), maxPathArguments))
	for i := range arguments {
		name := names[i]
		arguments[i] = PathArgument{
			Name: name, Tools: takenBy[name], Constraint: pathPartSchema(types[name]),
			Message: fmt.Sprintf("The argument %q takes any text and looks like a part of a path, where a value with / or # could reach another operation.", name),
		}
	}
	return arguments
}

// pathPartSchema holds on every tool, so it also lets through the harmless types that any of them declares.
func pathPartSchema(declared []string) jsontext.Value {
	types := slices.DeleteFunc([]string{"string", "number", "integer", "boolean", "null"}, func(t string) bool { return !slices.Contains(declared, t) })
	schema := struct {
		Type    any    `json:"type"`
		Pattern string `json:"pattern"`
	}{types, pathPartPattern}
	if len(types) == 1 {
		schema.Type = types[0]
	}
	text, _ := json.Marshal(schema) // strings always encode
	return text
}
