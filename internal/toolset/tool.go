package toolset

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// Define returns the server's definition of the tool or prompt as the toolset lists it.
func (e Entry) Define(own jsontext.Value) wire.Object {
	definition, _ := wire.ParseObject(own) // a scan has read it
	definition = definition.With("name", wire.Quote(e.Name))
	if e.Customization.Description != "" {
		definition = definition.With("description", wire.Quote(e.Customization.Description))
	}
	if schema := definition.Child("inputSchema"); schema != nil && e.Customization.Arguments != nil {
		definition = definition.With("inputSchema", withoutArguments(schema, e.fixed()).Bytes())
	}
	return definition
}

func (e Entry) fixed() wire.Object {
	fixed, _ := wire.ParseObject(e.Customization.Arguments) // it was checked when it was saved
	return fixed
}

func withoutArguments(schema, fixed wire.Object) wire.Object {
	if properties := schema.Child("properties"); properties != nil {
		schema = schema.With("properties", slices.DeleteFunc(properties, func(p wire.Member) bool { return fixed.Get(string(p.Name)) != nil }).Bytes())
	}
	if required, err := wire.ParseArray(schema.Get("required")); err == nil {
		schema = schema.With("required", wire.Array(slices.DeleteFunc(required, func(quoted jsontext.Value) bool {
			name, _ := jsontext.AppendUnquote(nil, quoted)
			return fixed.Get(string(name)) != nil
		})))
	}
	return schema
}

// Arguments returns a call's arguments with the fixed ones added. It refuses a call that sets one, in any letter case.
func (e Entry) Arguments(given jsontext.Value) (jsontext.Value, error) {
	if e.Customization.Arguments == nil {
		return given, nil
	}
	arguments, _ := wire.ParseObject(given) // there may be none
	fixed := e.fixed()
	for _, member := range fixed {
		if arguments.GetAnyCase(string(member.Name)) != nil {
			return given, fmt.Errorf("the argument %q is fixed, so leave it out", member.Name)
		}
	}
	return append(arguments, fixed...).Bytes(), nil
}
