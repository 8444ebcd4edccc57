package argschema

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// Argument is what can be told of a top-level property without compiling its schema. It serves advice, never a decision.
type Argument struct {
	Name, Description string
	Types             []string // none if it does not say
	FreeText          bool     // it may be a string, and no enum, const or pattern narrows that
}

// Declared reads what it can of an input schema, which is untrusted and may be anything.
func Declared(inputSchema jsontext.Value) (arguments []Argument) {
	object, _ := wire.ParseObject(inputSchema)
	properties, _ := wire.ParseObject(object.Get("properties"))
	for _, property := range properties {
		arguments = append(arguments, Describe(string(property.Name), property.Value))
	}
	return arguments
}

// Describe reads one argument's schema, and the alternatives directly under it.
func Describe(name string, schema jsontext.Value) Argument {
	keywords, _ := wire.ParseObject(schema)
	argument := Argument{Name: name}
	argument.Description, _ = keywords.Text("description")
	narrows := func(o wire.Object) bool {
		return o.Get("enum") != nil || o.Get("const") != nil || o.Get("pattern") != nil
	}
	anyOf, _ := wire.ParseArray(keywords.Get("anyOf"))
	oneOf, _ := wire.ParseArray(keywords.Get("oneOf"))
	for _, text := range slices.Concat([]jsontext.Value{schema}, anyOf, oneOf) {
		form, _ := wire.ParseObject(text)
		var types []string
		if one, ok := form.Text("type"); ok {
			types = []string{one}
		} else {
			_ = json.Unmarshal(form.Get("type"), &types) // what is not a list of names says nothing
		}
		argument.Types = append(argument.Types, types...)
		argument.FreeText = argument.FreeText || slices.Contains(types, "string") && !narrows(form)
	}
	argument.FreeText = argument.FreeText && !narrows(keywords)
	return argument
}
