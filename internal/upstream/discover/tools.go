package discover

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

// ParseTool reads one element of a tools/list result.
func ParseTool(definition jsontext.Value) (model.Definition, error) {
	object, err := wire.ParseObject(definition)
	name, _ := object.Text("name")
	if err != nil || !wire.ValidName(name) {
		return model.Definition{}, errors.New("it lists a tool with no usable name")
	}
	definition = definition.Clone()
	if len(definition) > maxDefinitionBytes || definition.Compact() != nil || !definition.IsValid() {
		return model.Definition{}, fmt.Errorf("the definition of %q is malformed or larger than %d MiB", name, maxDefinitionBytes>>20)
	}
	description, _ := object.Text("description")
	return model.Definition{
		Name: name, Description: printable(description, maxDefinitionBytes), JSON: definition, Hash: model.Pin(definition),
	}, nil
}

// SplitTools returns the elements of a result's tools. Some languages write an empty list as null.
func SplitTools(tools jsontext.Value) ([]jsontext.Value, error) {
	if tools.Kind() == 'n' {
		return nil, nil
	}
	return wire.ParseArray(tools)
}

type toolList struct {
	tools  []model.Definition
	places map[string]int // in tools, by name
	size   int

	skipped     error          // why the first tool that was left out was; the others are still worth listing
	skippedJSON jsontext.Value // that tool
}

func (l *toolList) add(page jsontext.Value) error {
	definitions, err := SplitTools(page)
	if err != nil {
		return errors.New(`its tools/list result has no "tools" array`)
	}
	if l.places == nil {
		l.places = map[string]int{}
	}
	for _, definition := range definitions {
		tool, err := ParseTool(definition)
		if err != nil {
			if l.skipped == nil {
				l.skipped, l.skippedJSON = err, definition
			}
			continue
		}
		if i, repeated := l.places[tool.Name]; repeated {
			l.tools[i].Clashes = l.tools[i].Clashes || l.tools[i].Hash != tool.Hash
			continue
		}
		if l.size += len(definition); len(l.tools) == MaxTools || l.size > maxTotalBytes {
			return fmt.Errorf("it lists more than %d tools or %d MiB of definitions", MaxTools, maxTotalBytes>>20)
		}
		l.places[tool.Name] = len(l.tools)
		l.tools = append(l.tools, tool)
	}
	return nil
}
