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

// ParseTools reads a tools/list result, the JSON-RPC response around one, or the array in one.
func ParseTools(data []byte) ([]model.Definition, error) {
	page := jsontext.Value(data)
	if object, err := wire.ParseObject(data); err == nil {
		if object.Get("tools") == nil {
			object = object.Child("result")
		}
		page = object.Get("tools")
	} else if page.Kind() != '[' {
		return nil, errors.New("it is not JSON, or repeats a key")
	}
	var list toolList
	if err := list.add(page); err != nil {
		return nil, err
	}
	return list.tools, list.skipped
}

// SplitTools returns the elements of a result's tools. Some languages write an empty list as null.
func SplitTools(tools jsontext.Value) ([]jsontext.Value, error) {
	if tools.Kind() == 'n' {
		return nil, nil
	}
	return wire.ParseArray(tools)
}

type toolList struct {
	tools   []model.Definition
	hashes  map[string]string
	size    int
	skipped error // why a tool was left out; the others are still worth listing
}

func (l *toolList) add(page jsontext.Value) error {
	definitions, err := SplitTools(page)
	if err != nil {
		return errors.New(`its tools/list result has no "tools" array`)
	}
	if l.hashes == nil {
		l.hashes = map[string]string{}
	}
	for _, definition := range definitions {
		tool, err := ParseTool(definition)
		if err != nil {
			l.skipped = err
			continue
		}
		if first, repeated := l.hashes[tool.Name]; repeated {
			if first != tool.Hash {
				l.skipped = fmt.Errorf("it lists two different tools named %q", tool.Name)
			}
			continue
		}
		if l.size += len(definition); len(l.tools) == MaxTools || l.size > maxTotalBytes {
			return fmt.Errorf("it lists more than %d tools or %d MiB of definitions", MaxTools, maxTotalBytes>>20)
		}
		l.hashes[tool.Name] = tool.Hash
		l.tools = append(l.tools, tool)
	}
	return nil
}
