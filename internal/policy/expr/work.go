package expr

import (
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

const (
	// maxWork is CEL's cost limit, in steps. No expression of a call starts once they have taken this many together.
	maxWork      = 250_000
	bytesPerStep = 100
	// zoneWork is for looking a time zone up.
	zoneWork = 200

	errTooMuchWork = faultError("it takes too much work on arguments this large")
)

// meter prices function calls. CEL's own prices need to know the types in advance, and arguments have none.
type meter struct{}

func (meter) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	work := uint64(1)
	switch strings.TrimPrefix(function, strictPrefix) {
	case operators.Equals, operators.NotEquals:
		work += weigh(args[0], weigh(args[1], maxWork))
	case operators.In:
		if _, indexed := args[1].(*object); !indexed {
			work += weigh(args[1], maxWork)
		}
	case overloads.Matches:
		text, _ := args[0].(types.String)
		if literal, ok := args[1].(*pattern); ok {
			work += literal.work(text)
		}
	default:
		for _, arg := range args {
			work += weighScalar(arg)
		}
		if list, ok := result.(traits.Lister); ok && function != operators.Add { // a macro's append is one step
			work += uint64(max(list.Size().(types.Int), 0))
		}
		if len(args) == 2 && kindOf(args[0]) == kindTime && kindOf(args[1]) == kindString {
			work += zoneWork
		}
	}
	return &work
}

func weighScalar(value ref.Val) uint64 {
	switch value := value.(type) {
	case types.String:
		return uint64(len(value)) / bytesPerStep
	case types.Bytes:
		return uint64(len(value)) / bytesPerStep
	case fraction:
		return uint64(len(value.Num().Bits())+len(value.Denom().Bits())) * 8
	}
	return 0
}

// weigh returns the steps that reading all of a value takes, or most if that is less.
func weigh(value ref.Val, most uint64) uint64 {
	weight := 1 + weighScalar(value)
	if elements, ok := value.(traits.Iterable); ok && weight < most {
		members, isObject := value.(traits.Mapper)
		if argument, ok := value.(*object); ok {
			return min(weight+argument.weight, most)
		}
		for it := elements.Iterator(); weight < most && it.HasNext() == types.True; {
			element := it.Next()
			if isObject {
				element = members.Get(element)
			}
			weight += weigh(element, most-weight)
		}
	}
	return min(weight, most)
}
