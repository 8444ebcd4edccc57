package argschema

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/wire"
)

// Work is counted in units of about a nanosecond, or a byte of memory. A call may take more the larger it is, since
// large messages take turns.
const (
	baseWork    = 4 * MaxWeight
	workPerByte = 256
	maxWork     = 256 << 20

	subschemaCost = 512 // to apply one to a value, and to describe its failure
	levelCost     = 16  // on top of that, for each level of the value's depth
	entryCost     = 32
)

func numberCost(number string) int { return 256 + 16*len(number) }

// survey goes through the arguments with every subschema that the library might apply, before the library does, since
// that cannot be stopped once it has begun. It adds up the work, and notes what the library would not.
type survey struct {
	*Schema
	omitted expr.Omitted
	left    int      // of the work allowed
	path    []string // to the value at hand

	miscased    []string        // the path to the first key that differs only by letter case from a property, as that is spelt
	doubtful    map[string]bool // the arguments whose check needs something that a record left out
	allDoubtful bool            // the arguments are compared as a whole, and a record left out some part
}

func (s *survey) spend(work int) bool {
	s.left -= work
	return s.left >= 0
}

func (s *survey) visit(value any, applied []*jsonschema.Schema) {
	for i := 0; i < len(applied); i++ {
		next := inPlace(applied[i])
		if !s.spend(subschemaCost + levelCost*len(s.path) + entryCost*len(next) + keywordCost(applied[i], value)) {
			return
		}
		s.noteDoubt(applied[i], value)
		applied = append(applied, next...)
	}
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			s.descend(strconv.Itoa(i), element, applied, func(part *jsonschema.Schema) []*jsonschema.Schema { return forElement(part, i) })
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			s.checkSpelling(name, applied)
			s.descend(name, name, applied, func(part *jsonschema.Schema) []*jsonschema.Schema { return appendSchemas(nil, part.PropertyNames) })
			s.descend(name, value[name], applied, func(part *jsonschema.Schema) []*jsonschema.Schema { return forMember(part, name) })
		}
	}
}

func (s *survey) descend(step string, value any, outer []*jsonschema.Schema, subschemas func(*jsonschema.Schema) []*jsonschema.Schema) {
	if s.left < 0 {
		return
	}
	var inner []*jsonschema.Schema
	for _, part := range outer {
		inner = append(inner, subschemas(part)...)
	}
	if len(inner) > 0 {
		s.path = append(s.path, step)
		s.visit(value, inner)
		s.path = s.path[:len(s.path)-1]
	}
}

// checkSpelling finds a key that a lenient server would read as a property, while the property's schema went unasked.
func (s *survey) checkSpelling(name string, applied []*jsonschema.Schema) {
	declared := func(name string) bool {
		return s.spend(entryCost*len(applied)) && slices.ContainsFunc(applied, func(part *jsonschema.Schema) bool { return part.Properties[name] != nil })
	}
	if s.miscased != nil || s.left < 0 || declared(name) {
		return
	}
	spellings := s.spellings[wire.FoldCase(name)]
	if i := slices.IndexFunc(spellings, declared); i >= 0 {
		s.miscased = append(slices.Clone(s.path), spellings[i])
	}
}

func (s *survey) noteDoubt(part *jsonschema.Schema, value any) {
	switch {
	case part.Bool != nil || !s.omitted.Values && len(s.omitted.Marks) == 0:
	case len(s.path) == 0:
		s.allDoubtful = s.allDoubtful || part.Enum != nil || part.Const != nil
	case s.needsOmitted(part, value):
		s.doubtful[s.path[0]] = true
	}
}

// needsOmitted reports whether a subschema's own keywords might judge the true value otherwise than the recorded one.
func (s *survey) needsOmitted(part *jsonschema.Schema, value any) bool {
	if s.omitted.Values {
		return true
	}
	compares := part.Enum != nil || part.Const != nil || part.UniqueItems
	switch value := value.(type) {
	case string:
		// A mark alone may stand for a value of any type. Among other text, it stands in a string.
		readsText := compares || part.Pattern != nil || part.Format != nil || part.MinLength != nil || part.MaxLength != nil
		return slices.Contains(s.omitted.Marks, value) || readsText && s.omitted.Marked(value)
	case []any:
		return compares || slices.ContainsFunc(s.omitted.Marks, func(mark string) bool { return slices.Contains(value, any(mark)) })
	case map[string]any:
		return compares || lacksMembers(value, s.omitted)
	}
	return false
}

func lacksMembers(object map[string]any, omitted expr.Omitted) bool {
	return slices.ContainsFunc(omitted.Marks, func(mark string) bool {
		_, marked := object[mark]
		return marked
	})
}

// keywordCost is the most work that a subschema's own keywords take on a value.
func keywordCost(s *jsonschema.Schema, value any) (work int) {
	var choices []any
	if s.Enum != nil {
		choices = s.Enum.Values
	}
	if s.Const != nil {
		choices = append(slices.Clip(choices), *s.Const)
	}
	if _, isText := value.(string); isText {
		work = size(choices)
	} else if len(choices) > 0 {
		work = size(choices) + len(choices)*size(value) // a number is parsed again for each comparison
	}

	switch value := value.(type) {
	case json.Number:
		work += size(value)
	case string:
		work += len(value) + matchCost(s.Pattern, value)
		if s.Format != nil {
			work += len(value) * entryCost
		}
	case []any:
		if work += len(value) * entryCost; s.UniqueItems {
			work += uniquenessCost(value)
		}
	case map[string]any:
		work += namesCost(s.Required)
		for name, required := range s.DependentRequired {
			work += entryCost + len(name) + namesCost(required)
		}
		for name, dependency := range s.Dependencies {
			required, _ := dependency.([]string)
			work += entryCost + len(name) + namesCost(required)
		}
		for name := range value {
			work += 4*entryCost + len(name)
		}
		for re := range s.PatternProperties {
			if work > maxWork {
				break
			}
			for name := range value {
				work += subschemaCost + matchCost(re, name)
			}
		}
	}
	return work
}

func matchCost(re jsonschema.Regexp, text string) int {
	if p, ok := re.(*pattern); ok {
		return 4 * p.instructions * len(text)
	}
	return 0
}

// uniquenessCost allows for comparing every pair: the library does so in a short array, and its hashes of arrays and
// objects can be made to collide.
func uniquenessCost(array []any) int {
	const short = 20
	rounds := min(len(array), short)
	if slices.ContainsFunc(array, func(element any) bool {
		_, isArray := element.([]any)
		_, isObject := element.(map[string]any)
		return isArray || isObject
	}) {
		rounds = len(array)
	} else if len(array) > short {
		rounds = 2
	}
	return rounds * size(array)
}

func namesCost(names []string) (work int) {
	for _, name := range names {
		work += entryCost + len(name)
	}
	return work
}

// size is the work of reading all of a value.
func size(value any) int {
	work := entryCost
	switch value := value.(type) {
	case json.Number:
		work = numberCost(string(value))
	case string:
		work += len(value)
	case []any:
		for _, element := range value {
			work += size(element)
		}
	case map[string]any:
		for name, member := range value {
			work += entryCost + len(name) + size(member)
		}
	}
	return work
}
