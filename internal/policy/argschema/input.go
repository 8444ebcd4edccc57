package argschema

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unique"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate/toolgate/internal/wire"
)

// annotations say nothing of what is valid, and are most of a typical schema.
var annotations = []string{"description", "title", "default", "examples", "$comment"}

// The keywords that hold a subschema or a list of them, and those that hold a map of them by name.
var (
	Applicators = []string{
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "contains", "unevaluatedItems",
		"additionalProperties", "propertyNames", "unevaluatedProperties",
	}
	NamedApplicators = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
)

// Input is a tool's inputSchema, not yet compiled. A worker holds one for each of very many tools, so it is only the
// text without its annotations, and equal ones share it. The zero value is no schema.
type Input struct {
	text unique.Handle[string]
}

// InputOf takes the inputSchema out of a tool's definition, which may be empty.
func InputOf(definition jsontext.Value) Input {
	object, _ := wire.ParseObject(definition)
	text := object.Get("inputSchema")
	if text == nil || text.Kind() == 'n' {
		return Input{}
	}
	var out bytes.Buffer
	if strip(jsontext.NewEncoder(&out), jsontext.NewDecoder(bytes.NewBuffer(text)), false) == nil {
		text = out.Bytes() // otherwise compiling says what is wrong with it
	}
	return Input{unique.Make(string(text))}
}

// strip copies a subschema, a list of them or a map of them by name, without their annotations.
func strip(out *jsontext.Encoder, in *jsontext.Decoder, byName bool) error {
	copyToken := func() error {
		token, err := in.ReadToken()
		if err != nil {
			return err
		}
		return out.WriteToken(token)
	}
	kind := in.PeekKind()
	if kind != '{' && kind != '[' || in.StackDepth() > wire.MaxDepth {
		return copyValue(out, in)
	}
	err := copyToken()
	for err == nil && in.PeekKind() != '}' && in.PeekKind() != ']' {
		if kind == '[' {
			err = strip(out, in, false)
		} else {
			err = stripMember(out, in, byName)
		}
	}
	if err != nil {
		return err
	}
	return copyToken()
}

func stripMember(out *jsontext.Encoder, in *jsontext.Decoder, byName bool) error {
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	key := token.String()
	if !byName && slices.Contains(annotations, key) {
		return in.SkipValue()
	}
	switch err := out.WriteToken(token); {
	case err != nil:
		return err
	case byName || slices.Contains(Applicators, key):
		return strip(out, in, false)
	case slices.Contains(NamedApplicators, key):
		return strip(out, in, true)
	}
	return copyValue(out, in)
}

func copyValue(out *jsontext.Encoder, in *jsontext.Decoder) error {
	value, err := in.ReadValue()
	if err != nil {
		return err
	}
	return out.WriteValue(value)
}

// Size returns the length of the text that is held.
func (in Input) Size() int {
	if in == (Input{}) {
		return 0
	}
	return len(in.text.Value())
}

// Schema returns the compiled schema, or nil if there is none or it cannot be compiled.
func (in Input) Schema() *Schema {
	if in == (Input{}) {
		return nil
	}
	return recent.get(in).schema
}

// Problems says of each schema what is not checked, and why, or "" if all is. Once they have taken much work between
// them, it says nothing of the rest.
func Problems(inputs []Input) []string {
	problems, left := make([]string, len(inputs)), 8*MaxWeight
	for i, in := range inputs {
		if in != (Input{}) && left > 0 {
			result := recent.get(in)
			problems[i], left = result.problem, left-result.weight
		}
	}
	return problems
}

// compiledInput is what came of compiling an Input.
type compiledInput struct {
	schema  *Schema
	problem string
	weight  int
}

func (in Input) compile() compiledInput {
	text := jsontext.Value(in.text.Value())
	s, parts, err := compile(text, jsonschema.Draft2020)
	if _, otherDraft := errors.AsType[draftError](err); otherDraft {
		// MCP has 2020-12 as its default only since 2025-11-25. Older servers write draft 7 without saying so.
		if older, olderParts, olderErr := compile(text, jsonschema.Draft7); olderErr == nil {
			s, parts, err = older, olderParts, nil
		}
	}
	if err == nil && len(s.skipped) > 0 && skippingCouldRefuse(parts) {
		err = errors.New(unsupported(s.skipped[0]) + ", and other parts depend on it")
	}
	result := compiledInput{weight: min(s.weight, MaxWeight) + len(text)}
	if err != nil {
		result.problem = fmt.Sprintf("Arguments are not checked against its input schema: %v.", err)
		return result
	}
	for _, part := range parts {
		part.Format = nil // servers disagree on what formats mean, and most do not check them
	}
	if result.schema = s; len(s.skipped) > 0 {
		result.problem = fmt.Sprintf("A part of its input schema is not checked: %s. The rest is.", unsupported(s.skipped[0]))
	}
	return result
}

func unsupported(pattern string) string {
	return fmt.Sprintf("the pattern %.60q is not in RE2 syntax", pattern)
}

// skippingCouldRefuse reports whether a pattern that matches everything could make valid arguments fail.
func skippingCouldRefuse(parts []*jsonschema.Schema) bool {
	var conditions []*jsonschema.Schema
	for _, part := range parts {
		if slices.ContainsFunc(slices.Collect(maps.Keys(part.PatternProperties)), isSkipped) {
			return true
		}
		conditions = appendSchemas(append(conditions, part.OneOf...), part.Not, part.If, part.Contains)
	}
	return slices.ContainsFunc(reachable(conditions...), func(part *jsonschema.Schema) bool { return isSkipped(part.Pattern) })
}
