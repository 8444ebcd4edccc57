package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// MaxSize is the size of the longest expression, in bytes.
const MaxSize = 8 << 10

const (
	varArgs     = "args"
	varAgent    = "agent.name"
	varTool     = "tool.name"
	varCategory = "tool.category"
	varSeverity = "tool.severity"
	varNow      = "now"
)

// The variables that the first release lacks.
const (
	VarServer = "server.name"
	VarEmail  = "person.email"
	VarGroups = "person.groups"
	VarLabels = "tool.labels"
)

// words are all the values that some variables can have.
var words = map[string][]string{
	varCategory: {"read", "write", "execute", "financial", "destructive", "unknown"},
	varSeverity: {"low", "medium", "high", "critical", "unknown"},
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(functions(),
		cel.Variable(varArgs, cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable(varAgent, cel.StringType),
		cel.Variable(VarEmail, cel.StringType),
		cel.Variable(VarGroups, cel.ListType(cel.StringType)),
		cel.Variable(VarServer, cel.StringType),
		cel.Variable(varTool, cel.StringType),
		cel.Variable(varCategory, cel.StringType),
		cel.Variable(varSeverity, cel.StringType),
		cel.Variable(VarLabels, cel.ListType(cel.StringType)),
		cel.Variable(varNow, cel.TimestampType),
		cel.EnableMacroCallTracking(),
		cel.EnableErrorOnBadPresenceTest(true),
		cel.ParserRecursionLimit(64),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)...)
})

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	text    string
	program cel.Program
	size    int64
	// root parses the source again when it is first needed. A worker seldom does, and may hold many thousand expressions.
	root func() ast.Expr
}

// String returns the expression in one spelling, whatever its white space, quotes and comments were.
func (e *Expr) String() string { return e.text }

// Arguments returns the names of the arguments that the expression spells out.
func (e *Expr) Arguments() []string { return argumentsOf(e.root()) }

// Tests reports whether the expression asks if an argument is there, with has or in.
func (e *Expr) Tests(argument string) bool {
	return strings.Contains(e.text, "has(args."+argument+")") || strings.Contains(e.text, strconv.Quote(argument)+" in args")
}

// Reads reports whether the expression may read a variable.
func (e *Expr) Reads(variable string) bool {
	return strings.Contains(strings.ReplaceAll(e.text, "args."+variable, ""), variable)
}

// Groups returns each NAME that the expression asks for as 'NAME' in person.groups.
func (e *Expr) Groups() (names []string) {
	if !e.Reads(VarGroups) {
		return nil
	}
	ast.PreOrderVisit(e.root(), ast.NewExprVisitor(func(part ast.Expr) {
		if call := part.AsCall(); call.FunctionName() == strictPrefix+operators.In && call.Args()[1].AsIdent() == VarGroups {
			if name, ok := call.Args()[0].AsLiteral().(types.String); ok {
				names = append(names, string(name))
			}
		}
	}))
	return names
}

// Condition compiles an expression that gives true or false.
func Condition(source string) (*Expr, error) { return compile(source, kindBool) }

// Cost compiles an expression that gives a number.
func Cost(source string) (*Expr, error) { return compile(source, kindNumber) }

func compile(source string, want kind) (*Expr, error) {
	if len(source) > MaxSize {
		return nil, errors.New("the expression is longer than 8 KiB")
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, text, err := check(env, source, want)
	if err != nil {
		return nil, err
	}
	program, err := env.Program(checked, cel.CostLimit(maxWork), cel.CostTracking(meter{}))
	if err != nil {
		return nil, err
	}
	return &Expr{text: text, program: program, size: sizeOf(checked.NativeRep().Expr(), source), root: sync.OnceValue(func() ast.Expr {
		checked, _, _ := check(env, source, want) // it passed before
		return checked.NativeRep().Expr()
	})}, nil
}

// check returns the expression with our operators in it, and its one spelling.
func check(env *cel.Env, source string, want kind) (_ *cel.Ast, text string, _ error) {
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return nil, "", firstIssue(issues)
	}
	text, err := cel.AstToString(parsed, cel.FormatWrapOnColumn(math.MaxInt32))
	if err != nil {
		text = source
	}
	ast.PostOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(useStrictOperator))
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, "", firstIssue(issues)
	}
	if got := staticKind(checked.OutputType()); got != kindAny && got != want {
		return nil, "", fmt.Errorf("the expression gives %s, where %s is needed", got, want)
	}
	r := refiner{tree: checked.NativeRep(), source: []rune(source)}
	ast.PreOrderVisit(r.tree.Expr(), ast.NewExprVisitor(r.visit))
	return checked, text, r.err
}

var (
	undeclared  = regexp.MustCompile(`^undeclared reference to ('.*?')`)
	expectation = regexp.MustCompile(` expecting \{.*`)
)

func firstIssue(issues *cel.Issues) error {
	issue := issues.Errors()[0]
	message := strings.TrimPrefix(expectation.ReplaceAllString(issue.Message, ""), "Syntax error: ")
	switch name := undeclared.FindStringSubmatch(message); {
	case name != nil:
		message = "unknown name " + name[1] + "; put text in quotes, or use args.NAME, agent.name, person.email, person.groups, " +
			"server.name, tool.name, tool.category, tool.severity, tool.labels or now"
	case strings.Contains(message, "at: '="):
		message = "write == to compare"
	case strings.ContainsAny(message, "“”„‘’"):
		message = "write straight quotes, not curly ones"
	case strings.Contains(message, "\u00a0"):
		message = "write a plain space, not a no-break one (U+00A0)"
	case strings.Contains(message, "'<EOF>'"):
		message = "the expression ends too soon"
	case slices.ContainsFunc([]string{"'and'", "'or'", "'not'"}, func(word string) bool { return strings.Contains(strings.ToLower(message), word) }):
		message = "write &&, || and ! for and, or and not"
	}
	if line := issue.Location.Line(); line > 1 {
		return fmt.Errorf("%.250s (at character %d of the expression's line %d)", message, issue.Location.Column()+1, line)
	}
	return fmt.Errorf("%.250s (at character %d of the expression)", message, max(issue.Location.Column(), 0)+1)
}

var nodes = ast.NewExprFactory()

// useStrictOperator turns an operator into a call of our own function for it.
func useStrictOperator(e ast.Expr) {
	if e.Kind() != ast.CallKind {
		return
	}
	call := e.AsCall()
	name, args := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		args = append([]ast.Expr{call.Target()}, args...)
	}
	// A macro's own sums, on a variable that no author can spell, stay as they are: the interpreter appends in place.
	if len(args) > 0 && strings.HasPrefix(args[0].AsIdent(), "@") {
		return
	}
	if _, binary := strictOperators[name]; binary && len(args) == 2 || name == operators.Negate {
		e.SetKindCase(nodes.NewCall(e.ID(), strictPrefix+name, args...))
	}
}

// refiner refuses what could never be evaluated, and gives literals the types that the strict operators need.
type refiner struct {
	tree   *ast.AST
	source []rune
	err    error
}

func (r *refiner) visit(e ast.Expr) {
	switch {
	case r.err != nil:
	case e.Kind() == ast.LiteralKind:
		switch value := e.AsLiteral().(type) {
		case types.Null:
			setLiteral(e, writtenNull{})
		case types.Double:
			setLiteral(e, r.asWritten(e, float64(value)))
		}
	case e.Kind() == ast.CallKind:
		if operator, strict := strings.CutPrefix(e.AsCall().FunctionName(), strictPrefix); strict {
			r.err = r.operation(operator, e.AsCall().Args())
		}
	}
}

func setLiteral(e ast.Expr, value ref.Val) {
	e.SetKindCase(nodes.NewLiteral(e.ID(), value))
}

var floatLiteral = regexp.MustCompile(`^-?[\d.]+([eE][-+]?\d+)?`)

// asWritten goes back to the text, since the parser has rounded the number.
func (r *refiner) asWritten(e ast.Expr, rounded float64) ref.Val {
	span, _ := r.tree.SourceInfo().GetOffsetRange(e.ID())
	start := min(max(int(span.Start), 0), len(r.source))
	text := floatLiteral.FindString(string(r.source[start:min(start+maxDigits, len(r.source))]))
	if rounded < 0 && !strings.HasPrefix(text, "-") {
		text = "-" + text
	}
	if read, err := strconv.ParseFloat(text, 64); err != nil || read != rounded || rounded == 0 {
		text = strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	value, _ := new(big.Rat).SetString(text)
	return number(value)
}

func (r *refiner) operation(operator string, args []ast.Expr) error {
	switch operator {
	case overloads.Matches:
		source, isLiteral := args[1].AsLiteral().(types.String)
		if !isLiteral {
			return errors.New("the pattern of matches must be written in quotes")
		}
		compiled, err := compilePattern(string(source))
		setLiteral(args[1], compiled)
		return err
	case operators.In:
		if args[1].Kind() == ast.ListKind {
			for _, element := range args[1].AsList().Elements() {
				if err := r.comparable(args[0], element); err != nil {
					return err
				}
			}
		} else if k := r.kind(args[1]); k != kindAny && k != kindList && k != kindObject {
			return fmt.Errorf("in needs a list, not %s; to search text, use contains", k)
		}
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		if words[args[0].AsIdent()] != nil || words[args[1].AsIdent()] != nil {
			return errors.New("this would go by the alphabet; list the values, as in tool.severity in ['high', 'critical']")
		}
		return r.comparable(args[0], args[1])
	case operators.Equals, operators.NotEquals:
		return errors.Join(r.comparable(args[0], args[1]), checkWord(args[1], args[0]))
	}
	return nil
}

func (r *refiner) kind(e ast.Expr) kind { return staticKind(r.tree.GetType(e.ID())) }

func (r *refiner) comparable(a, b ast.Expr) error {
	left, right := r.kind(a), r.kind(b)
	if left != right && !slices.ContainsFunc([]kind{left, right}, func(k kind) bool { return k == kindAny || k == kindNull }) {
		return fmt.Errorf("%s is compared with %s", left, right)
	}
	return checkWord(a, b)
}

func checkWord(variable, literal ast.Expr) error {
	known := words[variable.AsIdent()]
	switch word, ok := literal.AsLiteral().(types.String); {
	case ok && variable.AsIdent() == VarEmail && strings.ToLower(string(word)) != string(word):
		return fmt.Errorf("%s is never %.40q; it is in lower case", VarEmail, string(word))
	case ok && known != nil && !slices.Contains(known, string(word)):
		return fmt.Errorf("%s is never %.40q; it is one of %s", variable.AsIdent(), string(word), strings.Join(known, ", "))
	}
	return nil
}

// argumentsOf finds args.NAME, args['NAME'] and 'NAME' in args.
func argumentsOf(root ast.Expr) []string {
	var names []string
	add := func(container ast.Expr, key ref.Val) {
		if name, ok := key.(types.String); ok && container.AsIdent() == varArgs && !slices.Contains(names, string(name)) {
			names = append(names, string(name))
		}
	}
	ast.PreOrderVisit(root, ast.NewExprVisitor(func(e ast.Expr) {
		switch call := e.AsCall(); {
		case e.Kind() == ast.SelectKind:
			add(e.AsSelect().Operand(), types.String(e.AsSelect().FieldName()))
		case call.FunctionName() == operators.Index:
			add(call.Args()[0], call.Args()[1].AsLiteral())
		case call.FunctionName() == strictPrefix+operators.In:
			add(call.Args()[1], call.Args()[0].AsLiteral())
		}
	}))
	return names
}
