package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

var (
	interceptConditionKeys = syntax.Keys("path", "op", "value")
	interceptStateKeys     = syntax.Keys("counter", "window", "increment", "increment_from")
	interceptWindows       = syntax.Words("window", "minute", "hour", "day")
	interceptOperators     = syntax.Words("operator", "eq", "neq", "in", "not_in", "lt", "lte", "gt", "gte", "regex", "contains", "exists")

	comparators = map[string]string{"eq": "==", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}

	celName     = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	celReserved = strings.Fields("as break const continue else false for function if import in let loop namespace null package return true var void while")
	// yamlNumber is what YAML may read as a number and JSON does not, such as 0x10, 010 and 1_000.
	yamlNumber = regexp.MustCompile(`(?i)^[-+]?(0x[\da-f_]+|0[ob][\d_]+|\.inf|\.nan|\.?\d[\d_]*\.?[\d_]*(e[-+]?\d+)?)$`)
)

// checks converts a rule's conditions. It returns those on arguments as CEL, and adds those on a counter as limits.
func (c *converter) checks(tool *importedTool, conditions, state *syntax.Node, rulePath string) (passes []string) {
	counter := c.counter(state, syntax.FieldPath(rulePath, "state"), tool.name)
	limits := len(tool.limits)
	syntax.OneOrMany(conditions, syntax.FieldPath(rulePath, "conditions"), func(n *syntax.Node, path string) {
		if !c.complete(n, path, interceptConditionKeys, "path", "op", "value") {
			return
		}
		subject, op, value := n.Get("path"), c.Word(n.Get("op"), syntax.FieldPath(path, "op"), interceptOperators), n.Get("value")
		switch {
		case op == "":
		case !strings.HasPrefix(subject.Text, "state."):
			if argument, present, ok := c.argument(subject, syntax.FieldPath(path, "path")); ok {
				passes = append(passes, c.check(argument, present, op, value, syntax.FieldPath(path, "value")))
			}
		case subject.Text != counter.path:
			c.Addf(subject.At, syntax.FieldPath(path, "path"), "this reads a counter that its own rule does not keep, which cannot be carried over")
		case op != "lt" && op != "lte":
			c.Addf(n.At, path, "only lt and lte on a counter can be carried over, as a limit")
		default:
			tool.limits = append(tool.limits, c.counterLimit(counter, op, value, path))
		}
	})
	if state != nil && len(tool.limits) == limits {
		c.differs("%s: its counter is left out, since no condition limits it.", rulePath)
	}
	return passes
}

// complete is fields for a map that must have some keys.
func (c *converter) complete(n *syntax.Node, path string, keys syntax.Vocabulary, required ...string) bool {
	if !c.Fields(n, path, keys, func(string, *syntax.Node, string) {}) {
		return false
	}
	missing := slices.IndexFunc(required, func(key string) bool { return n.Get(key) == nil })
	if missing >= 0 {
		c.Addf(n.At, syntax.FieldPath(path, required[missing]), "this is required")
	}
	return missing < 0
}

// argument spells a dotted path in CEL, with the condition that it is there.
func (c *converter) argument(n *syntax.Node, path string) (argument, present string, ok bool) {
	rest, ok := strings.CutPrefix(n.Text, "args.")
	if !ok {
		c.Addf(n.At, path, "expected a path such as args.amount, found %s", n.Describe())
		return "", "", false
	}
	argument = "args"
	var tests []string
	for key := range strings.SplitSeq(rest, ".") {
		if celName.MatchString(key) && !slices.Contains(celReserved, key) {
			argument += "." + key
			tests = append(tests, "has("+argument+")")
		} else {
			tests = append(tests, celString(key)+" in "+argument)
			argument += "[" + celString(key) + "]"
		}
	}
	return argument, strings.Join(tests, " && "), true
}

// check returns the CEL for passing one condition. In Intercept an absent argument fails every operator but exists.
func (c *converter) check(argument, present, op string, value *syntax.Node, path string) string {
	var test string
	switch op {
	case "exists":
		if exists := present + " && " + argument + " != null"; c.Bool(value, path) {
			test = exists
		} else {
			test = "!(" + exists + ")"
		}
		return test
	case "in", "not_in":
		if value.Kind != syntax.List {
			c.Addf(value.At, path, "%s needs a list, found %s", op, value.Describe())
		}
		var items []string
		for i, item := range value.Items {
			items = append(items, c.literal(item, syntax.ItemPath(path, i)))
		}
		if test = argument + " in [" + strings.Join(items, ", ") + "]"; op == "not_in" {
			test = "!(" + test + ")"
		}
	case "regex":
		c.Text(value, path)
		test = argument + ".matches(" + celString(value.Text) + ")"
	case "contains":
		// In an object, CEL's in would find a key, which Intercept does not.
		element, inText := c.literal(value, path), "false"
		if strings.HasPrefix(element, "'") {
			inText = argument + ".contains(" + element + ")"
		}
		test = "(type(" + argument + ") == list ? " + element + " in " + argument + " : " + inText + ")"
	default:
		operand := c.literal(value, path)
		if op != "eq" && op != "neq" && jsontext.Value(operand).Kind() != '0' {
			c.Addf(value.At, path, "%s needs a number, found %s", op, value.Describe())
		}
		test = argument + " " + comparators[op] + " " + operand
	}
	if _, err := expr.Condition(test); err != nil {
		c.Addf(value.At, path, "%v", err)
	}
	return present + " && " + test
}

func (c *converter) literal(n *syntax.Node, path string) string {
	if _, ok := c.Text(n, path); !ok {
		return "0"
	}
	if typed := syntax.TypedJSON(n); typed[0] != '"' {
		return string(typed)
	}
	if !n.Quoted && yamlNumber.MatchString(n.Text) {
		c.Addf(n.At, path, "write %s in plain digits if it is a number, or in quotes if it is text", syntax.Quote(n.Text))
		return "0"
	}
	return celString(n.Text)
}

// celString uses single quotes, which need no escape inside YAML's double ones.
func celString(text string) string {
	quoted := strconv.Quote(text)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
}

// counterState is a rule's state block.
type counterState struct {
	path, window, cost string
	increment          int64
}

func (c *converter) counter(n *syntax.Node, path, tool string) counterState {
	state := counterState{increment: 1}
	if n == nil || !c.complete(n, path, interceptStateKeys, "counter", "window") {
		return state
	}
	if tool == interceptWildcard {
		tool = "_global"
	}
	state.path, state.window = "state."+tool+"."+n.Get("counter").Text, c.Word(n.Get("window"), syntax.FieldPath(path, "window"), interceptWindows)
	if from := n.Get("increment_from"); from != nil {
		state.cost, _, _ = c.argument(from, syntax.FieldPath(path, "increment_from"))
		c.differs(differsCosts)
	} else if step := n.Get("increment"); step != nil {
		if state.increment = syntax.WholeNumber(step.Text); state.increment < 1 {
			c.Addf(step.At, syntax.FieldPath(path, "increment"), "only a whole number from 1 can be carried over")
			state.increment = 1
		}
	}
	return state
}

// counterLimit follows Intercept, which holds the bound against the count with the call in it.
func (c *converter) counterLimit(state counterState, op string, bound *syntax.Node, path string) *syntax.Node {
	most := syntax.WholeNumber(bound.Text)
	if op == "lt" {
		most--
		c.differs("%s: lt %s becomes a limit of %d, which is what Intercept lets through too.", path, bound.Text, most/state.increment)
	}
	if most /= state.increment; most < 1 {
		c.Addf(bound.At, syntax.FieldPath(path, "value"), "expected a whole number that lets at least one call through; to let none, write action: deny")
	}
	return sharedLimit(most, state.window, state.cost)
}

func (c *converter) shorthandLimit(n *syntax.Node, path string) *syntax.Node {
	count, window, _ := strings.Cut(n.Text, "/")
	most := syntax.WholeNumber(strings.TrimSpace(count))
	if window = syntax.Keyword(window); most < 1 || !slices.Contains(interceptWindows.Words, window) {
		c.Addf(n.At, path, "expected a count per minute, hour or day, such as 5/hour, found %s", n.Describe())
	}
	return sharedLimit(most, window, "")
}

func sharedLimit(most int64, window, cost string) *syntax.Node {
	limit := syntax.MapOf(
		syntax.EntryOf("max", &syntax.Node{Kind: syntax.Scalar, Text: strconv.FormatInt(most, 10)}),
		syntax.EntryOf("window", syntax.StringOf(window)), syntax.EntryOf("per", syntax.StringOf(string(policy.PerServer))),
	)
	if cost != "" {
		limit = syntax.With(limit, syntax.EntryOf("cost", syntax.StringOf(cost)))
	}
	return limit
}
