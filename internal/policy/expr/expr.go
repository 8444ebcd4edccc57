// Package expr evaluates a policy's conditions and costs.
//
// They are CEL, made stricter where a server could read a call differently than plain CEL does: values of different
// JSON types do not compare, a key in another letter case is not taken for absent, and numbers are exact. No error
// quotes an argument's value, because errors go into the audit log unmasked.
package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a condition on local time must mean the same on every worker

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"github.com/go-json-experiment/json/jsontext"
)

// Unit is the number of steps in which an amount of 1 is counted.
const Unit = 1_000_000

// ErrOmitted means that the answer depends on a part of the arguments that a record left out.
var ErrOmitted = errors.New("an argument that it needs was not kept")

// Omitted says what a record of a call left out of its arguments. The zero value is nothing.
type Omitted struct {
	All    bool
	Values bool     // only the names of the arguments are true
	Marks  []string // stand in a string, or as a key, in place of what was masked or cut
}

// Any reports whether the arguments may have held more than is left of them.
func (o Omitted) Any() bool { return o.All || o.Values || len(o.Marks) > 0 }

// Marked reports whether a part of a string or a key was masked or cut.
func (o Omitted) Marked(text string) bool {
	return slices.ContainsFunc(o.Marks, func(mark string) bool { return strings.Contains(text, mark) })
}

// Input is what an expression can read.
type Input struct {
	Agent, Server, Tool, Category, Severity string
	Person                                  string // an email, or empty
	Groups                                  []string
	Labels                                  []string // of the tool
	Now                                     time.Time
	Arguments                               jsontext.Value // an object; empty stands for {}
	Omitted                                 Omitted
}

// Scope evaluates expressions for one call. They share one budget of work, and the arguments are decoded once, when
// the first of them asks.
type Scope struct {
	input   Input
	args    ref.Val
	spent   uint64
	guessed bool // the running expression has asked an object for what the record may have dropped from it
}

// NewScope returns the scope of one call.
func NewScope(input Input) *Scope {
	return &Scope{input: input}
}

// Holds evaluates a condition.
func (s *Scope) Holds(e *Expr) (bool, error) {
	value, err := s.eval(e)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false", kindOf(value))
	}
	return bool(holds), nil
}

// Amount evaluates a cost, in millionths. It rounds up, so that many tiny amounts are not free, and stops at
// math.MaxInt64.
func (s *Scope) Amount(e *Expr) (int64, error) {
	value, err := s.eval(e)
	if err != nil {
		return 0, err
	}
	amount, ok := exact(value)
	switch {
	case !ok:
		return 0, fmt.Errorf("it gives %s, not a number", kindOf(value))
	case amount.Sign() < 0:
		return 0, errors.New("it is negative")
	}
	steps, rest := new(big.Int).QuoRem(new(big.Int).Mul(amount.Num(), big.NewInt(Unit)), amount.Denom(), new(big.Int))
	if steps.Add(steps, big.NewInt(int64(rest.Sign()))); !steps.IsInt64() {
		return math.MaxInt64, nil
	}
	return steps.Int64(), nil
}

func (s *Scope) eval(e *Expr) (ref.Val, error) {
	if s.spent > maxWork {
		return nil, errTooMuchWork
	}
	s.guessed = false
	value, details, err := e.program.Eval((*activation)(s))
	if work := details.ActualCost(); work != nil {
		s.spent += *work
	}
	switch {
	case s.guessed || types.IsUnknown(value):
		return nil, ErrOmitted
	case err != nil:
		return nil, e.explain(err)
	}
	return value, nil
}

// activation is a Scope as the interpreter sees it.
type activation Scope

func (a *activation) Parent() cel.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	switch name {
	case varArgs:
		if a.args == nil {
			a.args = decodeArguments((*Scope)(a))
		}
		return a.args, true
	case varAgent:
		return types.String(a.input.Agent), true
	case VarEmail:
		return types.String(a.input.Person), true
	case VarGroups:
		return types.NewStringList(types.DefaultTypeAdapter, a.input.Groups), true
	case VarLabels:
		return types.NewStringList(types.DefaultTypeAdapter, a.input.Labels), true
	case VarServer:
		return types.String(a.input.Server), true
	case varTool:
		return types.String(a.input.Tool), true
	case varCategory:
		return types.String(a.input.Category), true
	case varSeverity:
		return types.String(a.input.Severity), true
	case varNow:
		return types.Timestamp{Time: a.input.Now.UTC()}, true
	}
	return nil, false
}

// faultError is an error of our own making, and so known to quote no value.
type faultError string

func (f faultError) Error() string { return string(f) }

func faultf(format string, args ...any) ref.Val {
	return types.WrapErr(faultError(fmt.Sprintf(format, args...)))
}

// explain rewords the interpreter's error, and names the arguments of the part that failed.
func (e *Expr) explain(err error) error {
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		return errTooMuchWork
	}
	cause := "a value has the wrong type or form"
	if fault, ok := errors.AsType[faultError](err); ok {
		cause = string(fault)
	} else if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok {
		if spells(e.root(), key) {
			return fmt.Errorf("%q is missing from the arguments", key)
		}
		cause = "a key is missing"
	}
	var names []string
	if failed, ok := errors.AsType[*types.Err](err); ok {
		ast.PreOrderVisit(e.root(), ast.NewExprVisitor(func(part ast.Expr) {
			if part.ID() == failed.NodeID() {
				names = argumentsOf(part)
			}
		}))
	}
	if len(names) == 0 {
		return errors.New(cause)
	}
	return fmt.Errorf("%s (args.%s)", cause, strings.Join(names, ", args."))
}

// spells reports whether the expression writes the key out. One that it computes may be an argument's value.
func spells(root ast.Expr, key string) (found bool) {
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		literal, isText := e.AsLiteral().(types.String)
		found = found || isText && string(literal) == key || e.Kind() == ast.SelectKind && e.AsSelect().FieldName() == key
	}))
	return found
}
