package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// MaxConstraints is the most entries that arguments may have.
const MaxConstraints = 256

// JSON Schema ignores a keyword or a format that it does not know. In a policy, that would make a slip allow everything.
var (
	schemaKeys = syntax.Words("keyword", slices.Concat([]string{
		"type", "enum", "const", "pattern", "format", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum",
		"exclusiveMaximum", "multipleOf", "minItems", "maxItems", "uniqueItems", "minContains", "maxContains", "required",
		"dependentRequired", "minProperties", "maxProperties", "$ref", "$schema", "$comment", "title", "description", "default", "examples",
	}, argschema.Applicators, argschema.NamedApplicators)...)
	schemaFormats = []string{"date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uri-reference", "uuid"}
)

// Constraint is what a policy's arguments says of one name.
type Constraint struct {
	Text   string // the schema, as JSON
	Schema *argschema.Schema
}

// MayValidateArguments is false only of a policy that surely has no validate_arguments. It does not compile it.
func MayValidateArguments(source string) bool {
	return strings.Contains(source, RuleValidateArguments) || strings.Contains(source, `\`) // a key may be spelt with escapes
}

func (c *compiler) constraints(p *Policy, n *syntax.Node, path string) {
	switch {
	case n.Kind != syntax.Map && n.Kind != syntax.Null:
		c.Addf(n.At, path, `expected a map from argument names to schemas, such as "node: {enum: [a, b]}", found %s`, n.Describe())
		return
	case len(n.Entries) > MaxConstraints:
		c.Addf(n.At, path, "at most %d arguments can be constrained", MaxConstraints)
		return
	case len(n.Entries) == 0:
		return
	}
	p.Constraints = map[string]Constraint{}
	schemas, weight := map[string]*argschema.Schema{}, 0
	for _, e := range n.Entries {
		name, schemaPath := e.Key.Text, syntax.FieldPath(path, e.Key.Text)
		if c.Name(e.Key, schemaPath) && IsGlob(name) {
			c.Addf(e.Key.At, schemaPath, "an argument's name cannot be a glob")
		}
		if !c.schemaKeywords(e.Value, schemaPath) {
			continue
		}
		text := syntax.TypedJSON(e.Value)
		schema, err := argschema.Compile(text)
		if err != nil {
			c.Addf(e.Value.At, schemaPath, "the schema cannot be used: %v", err)
			return // one that fails may have taken as much work as all may together
		}
		if weight += schema.Weight(); weight > argschema.MaxWeight {
			c.Addf(e.Value.At, schemaPath, "the schemas are too large together")
			return
		}
		if !c.grow(e.Value, schemaPath, int64(schema.Weight())*schemaOverhead) {
			return
		}
		schemas[name], p.Constraints[name] = schema, Constraint{string(text), schema}
	}
	p.arguments = argschema.Object(schemas)
}

// schemaKeywords reports whether a schema holds only keywords that will be checked.
func (c *compiler) schemaKeywords(n *syntax.Node, path string) bool {
	if n.Kind != syntax.Map {
		if kind := jsontext.Value(syntax.TypedJSON(n)).Kind(); kind == 't' || kind == 'f' {
			return true
		}
		c.Addf(n.At, path, "expected a JSON Schema, such as {enum: [a, b]} or {type: integer}, found %s", n.Describe())
		return false
	}
	known := true
	subschema := func(n *syntax.Node, path string) { known = c.schemaKeywords(n, path) && known }
	return c.Fields(n, path, schemaKeys, func(key string, value *syntax.Node, path string) {
		switch {
		case key == "format" && !slices.Contains(schemaFormats, value.Text):
			c.Addf(value.At, path, "unknown format %s; use one of %s", value.Describe(), strings.Join(schemaFormats, ", "))
			known = false
		case slices.Contains(argschema.Applicators, key):
			syntax.OneOrMany(value, path, subschema)
		case slices.Contains(argschema.NamedApplicators, key):
			for _, e := range value.Entries {
				subschema(e.Value, syntax.FieldPath(path, e.Key.Text))
			}
		}
	}) && known
}
