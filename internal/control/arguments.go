package control

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
)

// VisibleArguments returns what the actor may see of a call's arguments: below an approver, only their keys.
func (a Actor) VisibleArguments(arguments jsontext.Value) jsontext.Value {
	if a.Has(model.Approver) {
		return arguments
	}
	return keysOnly(arguments)
}

// keysOnly replaces each value of an object with null. What is not an object shows nothing.
func keysOnly(object jsontext.Value) jsontext.Value {
	nothing := jsontext.Value("{}")
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
		return nothing
	}
	for name := range members {
		members[name] = jsontext.Value("null")
	}
	keys, err := json.Marshal(members, json.Deterministic(true))
	if err != nil {
		return nothing
	}
	return keys
}
