package argschema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/wire"
)

var (
	errNotAnObject = errors.New("the arguments must be a JSON object with distinct keys")
	errTooMuchWork = errors.New("the arguments take too much work to check against the schema")
)

// Arguments are a call's arguments, decoded once for any number of schemas.
type Arguments struct {
	// readings has the exact one, and then one with long fractions rounded, if there are any. A server that reads
	// 99.99999999999999999 as 100 must not get it past a schema that forbids 100.
	readings []map[string]any
	omitted  expr.Omitted
	work     int // that one check may take
}

// Read decodes arguments that wire.CheckUnambiguous accepts. Empty text and null stand for {}.
func Read(text jsontext.Value, omitted expr.Omitted) Arguments {
	args := Arguments{omitted: omitted, work: min(baseWork+workPerByte*len(text), maxWork)}
	if len(text) == 0 || text.Kind() == 'n' {
		text = jsontext.Value("{}")
	}
	read := func(number func(string) string) {
		value, err := decode(text, number)
		if object, isObject := value.(map[string]any); isObject && err == nil {
			args.readings = append(args.readings, object)
		}
	}
	rounds := false
	read(func(number string) string {
		rounds = rounds || mayRound(number)
		return exactly(number)
	})
	if rounds {
		read(rounded)
	}
	return args
}

// Check returns nil if the arguments fit the schema, and expr.ErrOmitted if that depends on what a record left out.
// Any other error names an argument and says what it should be.
func (s *Schema) Check(args Arguments) error {
	switch {
	case args.omitted.All:
		return expr.ErrOmitted
	case len(args.readings) == 0:
		return errNotAnObject
	}
	for _, reading := range args.readings {
		if err := s.check(reading, args); err != nil {
			return err
		}
	}
	return nil
}

func (s *Schema) check(object map[string]any, args Arguments) error {
	partial := lacksMembers(object, args.omitted)
	seen := survey{Schema: s, omitted: args.omitted, left: args.work, doubtful: map[string]bool{}}
	switch seen.visit(object, []*jsonschema.Schema{s.root}); {
	case seen.left < 0:
		return errTooMuchWork
	case seen.miscased != nil:
		return fmt.Errorf("%s must be spelt in exactly this letter case", s.subject(seen.miscased, object))
	}
	found := faults(s.root.Validate(object))
	inDoubt := partial || seen.allDoubtful || len(seen.doubtful) > 0
	if inDoubt {
		// A fault still stands if it is in another argument, unless the schema ties the arguments to each other.
		tied := seen.allDoubtful || len(inPlace(s.root)) > 0
		found = slices.DeleteFunc(found, func(f *jsonschema.ValidationError) bool {
			if _, anywhere := f.ErrorKind.(*kind.PropertyNames); len(f.InstanceLocation) == 0 {
				return tied || partial || anywhere
			}
			return tied || seen.doubtful[f.InstanceLocation[0]] || args.omitted.Marked(f.InstanceLocation[0])
		})
	}
	switch {
	case len(found) > 0:
		return errors.New(s.describe(found[0], object))
	case inDoubt:
		return expr.ErrOmitted
	}
	return nil
}

// Within reports whether s is sure to refuse every value that wider refuses. It can tell only if s lists its values.
func (s *Schema) Within(wider *Schema) bool {
	var values []any
	switch {
	case s.root.Bool != nil:
		return !*s.root.Bool
	case s.root.Const != nil:
		values = []any{*s.root.Const}
	case s.root.Enum != nil:
		values = s.root.Enum.Values
	default:
		return false
	}
	seen := survey{Schema: wider, left: min(baseWork, workPerByte*s.weight)}
	return !slices.ContainsFunc(values, func(value any) bool {
		seen.visit(value, []*jsonschema.Schema{wider.root})
		return seen.left < 0 || seen.miscased != nil || wider.root.Validate(value) != nil
	})
}

func (s *Schema) declares(name string) bool {
	return slices.Contains(s.spellings[wire.FoldCase(name)], name)
}
