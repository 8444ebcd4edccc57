package expr

import (
	"fmt"
	"math/big"
	"regexp"
	"regexp/syntax"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// strictPrefix makes the names of our operators, which no author can spell.
const strictPrefix = "strict:"

type operator struct {
	result *cel.Type
	apply  func(a, b ref.Val) ref.Val
}

var strictOperators = map[string]operator{
	operators.Equals:        {cel.BoolType, equal},
	operators.NotEquals:     {cel.BoolType, notEqual},
	operators.In:            {cel.BoolType, contained},
	operators.Less:          {cel.BoolType, ordered(func(order types.Int) bool { return order < 0 })},
	operators.LessEquals:    {cel.BoolType, ordered(func(order types.Int) bool { return order <= 0 })},
	operators.Greater:       {cel.BoolType, ordered(func(order types.Int) bool { return order > 0 })},
	operators.GreaterEquals: {cel.BoolType, ordered(func(order types.Int) bool { return order >= 0 })},
	operators.Add:           {cel.DynType, add},
	operators.Subtract:      {cel.DynType, subtract},
	operators.Multiply:      {cel.DynType, func(a, b ref.Val) ref.Val { return calculate(a, b, (*big.Rat).Mul) }},
	operators.Divide:        {cel.DynType, divide},
	operators.Modulo:        {cel.DynType, remainder},
	overloads.Matches:       {cel.BoolType, matches},
}

// functions declares the strict operators, and those of CEL's string extensions whose work is linear.
func functions() []cel.EnvOption {
	text := func(name string, change func(string) string) cel.EnvOption {
		return cel.Function(name, cel.MemberOverload(name, []*cel.Type{cel.StringType}, cel.StringType,
			cel.UnaryBinding(func(s ref.Val) ref.Val { return types.String(change(string(s.(types.String)))) })))
	}
	const negate = strictPrefix + operators.Negate
	options := []cel.EnvOption{
		text("trim", strings.TrimSpace),
		text("lowerAscii", shiftLetters('A', 'a')),
		text("upperAscii", shiftLetters('a', 'A')),
		cel.Function("split", cel.MemberOverload("split", []*cel.Type{cel.StringType, cel.StringType}, cel.ListType(cel.StringType),
			cel.BinaryBinding(func(s, separator ref.Val) ref.Val {
				return types.NewStringList(types.DefaultTypeAdapter, strings.Split(string(s.(types.String)), string(separator.(types.String))))
			}))),
		cel.Function(negate, cel.Overload(negate, []*cel.Type{cel.DynType}, cel.DynType,
			cel.UnaryBinding(func(v ref.Val) ref.Val { return subtract(types.IntZero, v) }))),
	}
	for name, op := range strictOperators {
		name = strictPrefix + name
		options = append(options, cel.Function(name,
			cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, op.result), cel.SingletonBinaryBinding(op.apply)))
	}
	return options
}

func shiftLetters(from, to rune) func(string) string {
	return func(s string) string {
		return strings.Map(func(r rune) rune {
			if r >= from && r < from+26 {
				return r - from + to
			}
			return r
		}, s)
	}
}

func mismatch(a, b ref.Val) ref.Val {
	return faultf("%s is compared with %s", kindOf(a), kindOf(b))
}

func equal(a, b ref.Val) ref.Val {
	return new(comparison).equal(a, b)
}

func notEqual(a, b ref.Val) ref.Val {
	result := equal(a, b)
	if same, ok := result.(types.Bool); ok {
		return !same
	}
	return result
}

// comparison bounds its own work, since a short expression can build a list that holds itself many times over.
type comparison struct {
	steps int
}

func (c *comparison) equal(a, b ref.Val) ref.Val {
	left, right := kindOf(a), kindOf(b)
	switch c.steps++; {
	case c.steps > maxWork:
		return types.WrapErr(errTooMuchWork)
	case types.IsUnknownOrError(a):
		return a
	case types.IsUnknownOrError(b):
		return b
	case isWrittenNull(a) || isWrittenNull(b):
		return types.Bool(left == right)
	case left != right:
		return mismatch(a, b)
	case left == kindNumber:
		order := compareNumbers(a, b)
		if types.IsError(order) {
			return order
		}
		return types.Bool(order == types.IntZero)
	case left == kindList:
		return c.equalLists(a.(traits.Lister), b.(traits.Lister))
	case left == kindObject:
		return c.equalObjects(a.(traits.Mapper), b.(traits.Mapper))
	}
	return a.Equal(b)
}

func (c *comparison) equalLists(a, b traits.Lister) ref.Val {
	if a.Size() != b.Size() {
		return types.False
	}
	for i := range a.Size().(types.Int) {
		if result := c.equal(a.Get(i), b.Get(i)); result != types.True {
			return result
		}
	}
	return types.True
}

func (c *comparison) equalObjects(a, b traits.Mapper) ref.Val {
	if a.Size() != b.Size() {
		return types.False
	}
	if _, isArgument := a.(*object); isArgument {
		a, b = b, a // only an argument notices a key in another letter case
	}
	for keys := a.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		value, found := b.Find(key)
		if !found && !types.IsError(value) {
			return types.False
		}
		if result := c.equal(a.Get(key), value); result != types.True {
			return result
		}
	}
	return types.True
}

// contained is true if any element is equal, and otherwise fails if any comparison did.
func contained(value, container ref.Val) ref.Val {
	if argument, ok := container.(*object); ok {
		return argument.Contains(value)
	}
	elements, ok := container.(traits.Iterable)
	if !ok {
		return faultf("in needs a list or an object, not %s", kindOf(container))
	}
	var c comparison
	var otherwise ref.Val = types.False
	for it := elements.Iterator(); it.HasNext() == types.True && c.steps <= maxWork; {
		switch result := c.equal(value, it.Next()); {
		case result == types.True:
			return result
		case result != types.False && !types.IsUnknown(otherwise):
			otherwise = result
		}
	}
	return otherwise
}

func ordered(holds func(order types.Int) bool) func(a, b ref.Val) ref.Val {
	return func(a, b ref.Val) ref.Val {
		var result ref.Val
		switch left, canCompare := a.(traits.Comparer); {
		case kindOf(a) == kindNumber && kindOf(b) == kindNumber:
			result = compareNumbers(a, b)
		case kindOf(a) == kindOf(b) && canCompare:
			result = left.Compare(b)
		default:
			return mismatch(a, b)
		}
		if order, ok := result.(types.Int); ok {
			return types.Bool(holds(order))
		}
		return result
	}
}

func add(a, b ref.Val) ref.Val {
	if adder, ok := a.(traits.Adder); ok && kindOf(a) != kindNumber {
		return adder.Add(b)
	}
	return calculate(a, b, (*big.Rat).Add)
}

func subtract(a, b ref.Val) ref.Val {
	if subtractor, ok := a.(traits.Subtractor); ok && kindOf(a) != kindNumber {
		return subtractor.Subtract(b)
	}
	return calculate(a, b, (*big.Rat).Sub)
}

// pattern is the string literal of a regular expression, compiled.
type pattern struct {
	types.String
	regexp *regexp.Regexp
	size   uint64 // in instructions
	runes  int    // as runesOf counts them
}

func compilePattern(source string) (*pattern, error) {
	const maxInstructions = 4096
	p := &pattern{String: types.String(source)}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return p, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return p, err
	}
	if p.size = uint64(len(program.Inst)); p.size > maxInstructions {
		return p, fmt.Errorf("the pattern %.40q is too large; check a length with size() instead", source)
	}
	p.runes = runesOf(program)
	p.regexp, err = regexp.Compile(source)
	return p, err
}

func (p *pattern) work(text types.String) uint64 {
	return uint64(len(text)) * p.size / bytesPerStep
}

func matches(value, literal ref.Val) ref.Val {
	switch text, isText := value.(types.String); {
	case !isText:
		return faultf("matches needs a string, not %s", kindOf(value))
	case literal.(*pattern).work(text) > maxWork:
		return types.WrapErr(errTooMuchWork)
	default:
		return types.Bool(literal.(*pattern).regexp.MatchString(string(text)))
	}
}
