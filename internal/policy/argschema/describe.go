package argschema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/toolgate/toolgate/internal/wire"
)

const maxListed = 10

// plainName is a key that is shown although no schema declares it, if it is an argument's own name.
var plainName = regexp.MustCompile(`^[A-Za-z_][\w.-]{0,31}$`)

var typeNames = map[string]string{
	"null": "null", "boolean": "a boolean", "number": "a number", "integer": "an integer", "string": "a string", "array": "an array", "object": "an object",
}

// faults returns the separate faults in the library's error, in an order that does not depend on that of maps.
func faults(err error) (found []*jsonschema.ValidationError) {
	var gather func(*jsonschema.ValidationError)
	gather = func(e *jsonschema.ValidationError) {
		switch e.ErrorKind.(type) {
		case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
			for _, cause := range e.Causes {
				gather(cause)
			}
			return
		case *kind.PropertyNames:
			e.InstanceLocation = nil // the library goes on to overwrite it
		}
		found = append(found, e)
	}
	if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		gather(failure)
	}
	slices.SortStableFunc(found, func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(slices.Compare(a.InstanceLocation, b.InstanceLocation), cmp.Compare(a.SchemaURL, b.SchemaURL))
	})
	return found
}

// describe words a fault in the arguments. The library's own words quote values.
func (s *Schema) describe(fault *jsonschema.ValidationError, arguments map[string]any) string {
	fault = nearest(fault)
	at := slices.Clip(fault.InstanceLocation)
	switch k := fault.ErrorKind.(type) {
	case *kind.Required:
		return s.subject(append(at, k.Missing[0]), arguments) + " is required"
	case *kind.AdditionalProperties:
		return s.subject(append(at, slices.Min(k.Properties)), arguments) + " must be left out, since the schema does not have it"
	case *kind.PropertyNames:
		return "a key in the arguments " + demand(faults(fault.Causes[0])[0])
	}
	return s.subject(at, arguments) + " " + demand(fault)
}

// nearest looks into an anyOf or oneOf of which only one alternative has the value's type, as for an optional argument.
func nearest(fault *jsonschema.ValidationError) *jsonschema.ValidationError {
	ofItsType := slices.DeleteFunc(alternatives(fault), func(alternative *jsonschema.ValidationError) bool {
		_, wrongType := alternative.ErrorKind.(*kind.Type)
		return wrongType && len(alternative.InstanceLocation) == len(fault.InstanceLocation)
	})
	if len(ofItsType) == 1 {
		return nearest(ofItsType[0])
	}
	return fault
}

// alternatives returns the first fault under each alternative of an anyOf or oneOf.
func alternatives(fault *jsonschema.ValidationError) (first []*jsonschema.ValidationError) {
	switch fault.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range fault.Causes {
			first = append(first, faults(cause)[0])
		}
	}
	return first
}

// subject names a place in the arguments. A nested key that the schema does not declare may be data, and becomes *.
func (s *Schema) subject(at []string, arguments map[string]any) string {
	if len(at) == 0 {
		return "the arguments"
	}
	shown := func(name string) bool { return s.declares(name) || name == at[0] && plainName.MatchString(name) }
	return fmt.Sprintf("the argument %.200q", pathTo(at, arguments, shown))
}

// pathTo writes a location in a value as disks[0].size.
func pathTo(at []string, value any, shown func(key string) bool) string {
	var path strings.Builder
	for _, step := range at {
		if array, isArray := value.([]any); isArray {
			index, _ := strconv.Atoi(step)
			value = array[index]
			path.WriteString("[" + step + "]")
			continue
		}
		object, _ := value.(map[string]any)
		if value = object[step]; !shown(step) {
			step = "*"
		}
		path.WriteString("." + step)
	}
	return strings.TrimPrefix(path.String(), ".")
}

// demand says what a value should be, in words taken from the schema alone.
func demand(fault *jsonschema.ValidationError) string {
	switch k := fault.ErrorKind.(type) {
	case *kind.Type:
		return "must be " + list(k.Want, func(name string) string { return typeNames[name] })
	case *kind.Enum:
		return "must be " + cmp.Or(list(k.Want, literal), "left out")
	case *kind.Const:
		return "must be " + literal(k.Want)
	case *kind.Pattern:
		return fmt.Sprintf("must match the pattern %.200s", printable(k.Want))
	case *kind.Format:
		return "must have the format " + k.Want
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have a length of at least %d", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have a length of at most %d", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have %d or more items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have %d or fewer items", k.Want)
	case *kind.MinProperties:
		return fmt.Sprintf("must have %d or more keys", k.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("must have %d or fewer keys", k.Want)
	case *kind.UniqueItems:
		return "must not repeat an item"
	case *kind.Required:
		return fmt.Sprintf("must have %.60q", k.Missing[0])
	case *kind.Dependency:
		return fmt.Sprintf("must have %.60q along with %.60q", k.Missing[0], k.Prop)
	case *kind.DependentRequired:
		return fmt.Sprintf("must have %.60q along with %.60q", k.Missing[0], k.Prop)
	case *kind.FalseSchema:
		return "must be left out"
	case *kind.Not:
		return `must not be what the schema rules out with "not"`
	case *kind.AnyOf, *kind.OneOf:
		return demandOneOf(fault)
	default:
		return fmt.Sprintf("must meet the schema's %q", strings.Join(k.KeywordPath(), "/"))
	}
}

func demandOneOf(fault *jsonschema.ValidationError) string {
	var demands []string
	for _, alternative := range alternatives(fault) {
		if len(alternative.InstanceLocation) != len(fault.InstanceLocation) || len(alternative.Causes) > 0 {
			return "must have one of the forms that the schema allows"
		}
		demands = append(demands, demand(alternative))
	}
	if len(demands) == 0 {
		return "must have only one of the forms that the schema allows"
	}
	return strings.ReplaceAll(list(slices.Compact(demands), strings.Clone), " or must be ", " or ")
}

// list joins the first few choices with "or".
func list[T any](choices []T, word func(T) string) string {
	var words []string
	for _, choice := range choices[:min(len(choices), maxListed)] {
		words = append(words, word(choice))
	}
	if len(choices) > maxListed {
		words = append(words, fmt.Sprintf("one of %d more", len(choices)-maxListed))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

func literal(value any) string {
	if text, isText := value.(string); isText {
		return fmt.Sprintf("%.60q", text)
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return fmt.Sprintf("%.60s", text)
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}

// printable quotes a pattern only if it must, since quoting doubles its backslashes.
func printable(text string) string {
	if wire.ValidName(text) {
		return text
	}
	return strconv.Quote(text)
}
