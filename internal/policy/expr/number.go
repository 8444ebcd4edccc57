package expr

import (
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// These keep exact arithmetic cheap.
const (
	maxDigits = 400
	maxBits   = 4096
)

// fraction is a number that an int64 cannot hold. To CEL it is a double, but nothing rounds it.
type fraction struct {
	*big.Rat
}

// number gives each value one form, so that 100, 100.0 and 1e2 cannot be told apart.
func number(value *big.Rat) ref.Val {
	switch {
	case value.IsInt() && value.Num().IsInt64():
		return types.Int(value.Num().Int64())
	case value.Num().BitLen()+value.Denom().BitLen() > maxBits:
		return faultf("a number is out of range")
	}
	return fraction{value}
}

// parseNumber reads a JSON number.
func parseNumber(text string) ref.Val {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(whole)
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	if !strings.ContainsAny(mantissa, "123456789") {
		return types.IntZero
	}
	if rounded, err := strconv.ParseFloat(text, 64); err == nil && rounded != 0 && len(text) <= maxDigits {
		if value, ok := new(big.Rat).SetString(text); ok {
			return number(value)
		}
	}
	return faultf("a number is out of range")
}

// exact returns a number's value. A double, which only double() makes, is the decimal that it prints as.
func exact(value ref.Val) (*big.Rat, bool) {
	switch value := value.(type) {
	case fraction:
		return value.Rat, true
	case types.Int:
		return new(big.Rat).SetInt64(int64(value)), true
	case types.Uint:
		return new(big.Rat).SetUint64(uint64(value)), true
	case types.Double:
		return new(big.Rat).SetString(strconv.FormatFloat(float64(value), 'g', -1, 64))
	}
	return nil, false
}

// compareNumbers returns -1, 0 or 1. It will not tell 100.00000000000000001 from 100: most servers read the two as
// one, so either answer could let a call through.
func compareNumbers(a, b ref.Val) ref.Val {
	if left, ok := a.(types.Int); ok {
		if right, ok := b.(types.Int); ok {
			return left.Compare(right)
		}
	}
	left, leftOK := exact(a)
	right, rightOK := exact(b)
	if !leftOK || !rightOK {
		return faultf("a number is out of range")
	}
	order := left.Cmp(right)
	if order != 0 && (!left.IsInt() || !right.IsInt()) && (fraction{left}).rounded() == (fraction{right}).rounded() {
		return faultf("two numbers differ only in digits that a server may drop")
	}
	return types.Int(order)
}

func calculate(a, b ref.Val, operation func(result, a, b *big.Rat) *big.Rat) ref.Val {
	left, leftOK := exact(a)
	right, rightOK := exact(b)
	if !leftOK || !rightOK {
		return faultf("arithmetic needs numbers, not %s and %s", kindOf(a), kindOf(b))
	}
	return number(operation(new(big.Rat), left, right))
}

// divide does not truncate as CEL's does, or a cost of args.cents / 100 would make 99 cents free.
func divide(a, b ref.Val) ref.Val {
	if divisor, ok := exact(b); ok && divisor.Sign() == 0 {
		return faultf("it divides by zero")
	}
	return calculate(a, b, (*big.Rat).Quo)
}

func remainder(a, b ref.Val) ref.Val {
	if quotient := divide(a, b); types.IsError(quotient) {
		return quotient
	}
	return calculate(a, b, func(result, a, b *big.Rat) *big.Rat {
		whole := fraction{result.Quo(a, b)}.truncated()
		return result.Sub(a, whole.Mul(whole, b))
	})
}

func (f fraction) truncated() *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(f.Num(), f.Denom()))
}

func (f fraction) rounded() types.Double {
	value, _ := f.Float64()
	return types.Double(value)
}

func (f fraction) ConvertToNative(to reflect.Type) (any, error) {
	return f.rounded().ConvertToNative(to)
}

func (f fraction) ConvertToType(to ref.Type) ref.Val {
	digits, finite := f.FloatPrec()
	switch {
	case to == types.DoubleType:
		return f
	case to == types.IntType, to == types.UintType:
		return number(f.truncated())
	case to == types.StringType && finite:
		return types.String(f.FloatString(digits))
	}
	return f.rounded().ConvertToType(to)
}

func (f fraction) Equal(other ref.Val) ref.Val { return equal(f, other) }
func (f fraction) Type() ref.Type              { return types.DoubleType }
func (f fraction) Value() any                  { return float64(f.rounded()) }
