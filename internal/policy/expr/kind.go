package expr

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// kind is a type as JSON has them, with all numbers alike, and as a message names it.
type kind string

const (
	kindAny    kind = "a value"
	kindNull   kind = "null"
	kindBool   kind = "a boolean"
	kindNumber kind = "a number"
	kindString kind = "a string"
	kindList   kind = "a list"
	kindObject kind = "an object"
	kindTime   kind = "a time"
)

func kindOf(value ref.Val) kind {
	if t, ok := value.Type().(*types.Type); ok {
		return staticKind(t)
	}
	return kindAny
}

func staticKind(t *types.Type) kind {
	switch t.Kind() {
	case types.NullTypeKind:
		return kindNull
	case types.BoolKind:
		return kindBool
	case types.IntKind, types.UintKind, types.DoubleKind:
		return kindNumber
	case types.StringKind:
		return kindString
	case types.ListKind:
		return kindList
	case types.MapKind:
		return kindObject
	case types.TimestampKind:
		return kindTime
	case types.DurationKind:
		return "a duration"
	case types.BytesKind:
		return "bytes"
	case types.TypeKind:
		return "a type"
	default:
		return kindAny
	}
}

// writtenNull is a null in the expression's own text. Unlike one in the arguments, it compares with anything.
type writtenNull struct {
	types.Null
}

func isWrittenNull(value ref.Val) bool {
	_, ok := value.(writtenNull)
	return ok
}
