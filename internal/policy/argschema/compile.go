// Package argschema checks a call's arguments against a JSON Schema: a tool's inputSchema, or those in a policy.
//
// A tenant chooses both the schema and the arguments, so the work of compiling and of checking is bounded, and nothing
// that a schema refers to is ever loaded. Numbers are exact. No message quotes an argument's value, because messages go
// into the audit log unmasked.
package argschema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate/toolgate/internal/wire"
)

// MaxWeight is the most that a compiled schema may weigh. Weight is roughly bytes of memory, and time follows it.
const MaxWeight = 4 << 20

// location is where the library takes every schema to be. It needs one to resolve references.
const location = "toolgate:///schema"

var errTooLarge = errors.New("it is too large")

// draftError is a part of a schema that its draft does not allow.
type draftError string

func (e draftError) Error() string { return string(e) }

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	root      *jsonschema.Schema
	spellings map[string][]string // the names of properties at any depth, by their wire.FoldCase
	weight    int
	skipped   []string // the patterns that Go cannot compile, and that match any text instead
}

// Weight returns roughly how many bytes of memory the schema holds.
func (s *Schema) Weight() int { return s.weight }

// Compile compiles a schema that a policy's author wrote, of which no part may go unchecked.
func Compile(text jsontext.Value) (*Schema, error) {
	s, parts, err := compile(text, jsonschema.Draft2020)
	if err != nil {
		return nil, err
	}
	if len(s.skipped) > 0 {
		return nil, fmt.Errorf("the pattern %.60q is not in RE2 syntax, which has no lookaround and no backreferences", s.skipped[0])
	}
	if slices.ContainsFunc(parts, func(part *jsonschema.Schema) bool { return part.Format != nil && part.Format.Name == "regex" }) {
		return nil, errors.New(`the format "regex" is not supported`)
	}
	return s, nil
}

// Object returns the schema of an object whose members, where present, have these schemas.
func Object(members map[string]*Schema) *Schema {
	object := &Schema{root: &jsonschema.Schema{DraftVersion: 2020, Properties: map[string]*jsonschema.Schema{}}}
	for name, member := range members {
		object.root.Properties[name] = member.root
		object.weight += member.weight
	}
	object.spellings = spellings(reachable(object.root))
	return object
}

// compile also returns every subschema. After an error, the schema holds only the weight of the attempt.
func compile(text jsontext.Value, draft *jsonschema.Draft) (_ *Schema, parts []*jsonschema.Schema, err error) {
	s := &Schema{}
	if s.weight, err = weigh(text); err != nil {
		return s, nil, err
	}
	document, err := decode(text, exactly)
	if err != nil {
		return s, nil, err
	}
	patterns := patternSet{schema: s, bySource: map[string]*pattern{}}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil) // the default reads files
	compiler.UseRegexpEngine(patterns.compile)
	compiler.DefaultDraft(draft)
	compiler.AssertFormat()
	if err = compiler.AddResource(location, document); err == nil {
		s.root, err = compiler.Compile(location)
	}
	switch {
	case s.weight > MaxWeight:
		return s, nil, errTooLarge
	case err != nil:
		return s, nil, explainCompileError(err, document)
	}
	parts = reachable(s.root)
	// A $schema that names only some vocabularies lets this past the library, which would then divide by it.
	if slices.ContainsFunc(parts, func(part *jsonschema.Schema) bool { return part.MultipleOf != nil && part.MultipleOf.Sign() == 0 }) {
		return s, nil, errors.New("multipleOf must be more than 0")
	}
	s.spellings = spellings(parts)
	slices.Sort(s.skipped)
	return s, parts, checkReferences(parts)
}

func explainCompileError(err error, document any) error {
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("it refers to %.100q, and Toolgate fetches no schema", strings.TrimPrefix(outside.URL, "toolgate:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok && invalid.URL == location+"#" {
		found := faults(invalid.Err)[0]
		place := pathTo(found.InstanceLocation, document, func(string) bool { return true })
		return draftError(fmt.Sprintf("%.200s %s", cmp.Or(place, "it"), demand(found)))
	}
	firstLine, _, _ := strings.Cut(strings.ReplaceAll(err.Error(), location, ""), "\n")
	return fmt.Errorf("%.200s", firstLine)
}

func spellings(parts []*jsonschema.Schema) map[string][]string {
	names := map[string]bool{}
	for _, part := range parts {
		for name := range part.Properties {
			names[name] = true
		}
	}
	byFolded := make(map[string][]string, len(names))
	for _, name := range slices.Sorted(maps.Keys(names)) {
		folded := wire.FoldCase(name)
		byFolded[folded] = append(byFolded[folded], name)
	}
	return byFolded
}
