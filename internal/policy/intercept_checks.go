package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

var (
	interceptConditionKeys = vocabulary{"key", []string{"path", "op", "value"}}
	interceptStateKeys     = vocabulary{"key", []string{"counter", "window", "increment", "increment_from"}}
	interceptWindows       = vocabulary{"window", []string{"minute", "hour", "day"}}
	interceptOperators     = vocabulary{"operator", []string{"eq", "neq", "in", "not_in", "lt", "lte", "gt", "gte", "regex", "contains", "exists"}}

	comparators = map[string]string{"eq": "==", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}

	celName     = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	celReserved = strings.Fields("as break const continue else false for function if import in let loop namespace null package return true var void while")
	// yamlNumber is what YAML may read as a number and JSON does not, such as 0x10, 010 and 1_000.
	yamlNumber = regexp.MustCompile(`(?i)^[-+]?(0x[\da-f_]+|0[ob][\d_]+|\.inf|\.nan|\.?\d[\d_]*\.?[\d_]*(e[-+]?\d+)?)$`)
)

// checks converts a rule's conditions. It returns those on arguments as CEL, and adds those on a counter as limits.
func (im *importer) checks(tool *importedTool, conditions, state *node, rulePath string) (passes []string) {
	counter := im.counter(state, fieldPath(rulePath, "state"), tool.name)
	limits := len(tool.limits)
	oneOrMany(conditions, fieldPath(rulePath, "conditions"), func(n *node, path string) {
		if !im.complete(n, path, interceptConditionKeys, "path", "op", "value") {
			return
		}
		subject, op, value := n.get("path"), im.word(n.get("op"), fieldPath(path, "op"), interceptOperators), n.get("value")
		switch {
		case op == "":
		case !strings.HasPrefix(subject.text, "state."):
			if argument, present, ok := im.argument(subject, fieldPath(path, "path")); ok {
				passes = append(passes, im.check(argument, present, op, value, fieldPath(path, "value")))
			}
		case subject.text != counter.path:
			im.addf(subject.at, fieldPath(path, "path"), "this reads a counter that its own rule does not keep, which cannot be carried over")
		case op != "lt" && op != "lte":
			im.addf(n.at, path, "only lt and lte on a counter can be carried over, as a limit")
		default:
			tool.limits = append(tool.limits, im.counterLimit(counter, op, value, path))
		}
	})
	if state != nil && len(tool.limits) == limits {
		im.differs("%s: its counter is left out, since no condition limits it.", rulePath)
	}
	return passes
}

// complete is fields for a map that must have some keys.
func (im *importer) complete(n *node, path string, keys vocabulary, required ...string) bool {
	if !im.fields(n, path, keys, func(string, *node, string) {}) {
		return false
	}
	missing := slices.IndexFunc(required, func(key string) bool { return n.get(key) == nil })
	if missing >= 0 {
		im.addf(n.at, fieldPath(path, required[missing]), "this is required")
	}
	return missing < 0
}

// argument spells a dotted path in CEL, with the condition that it is there.
func (im *importer) argument(n *node, path string) (argument, present string, ok bool) {
	rest, ok := strings.CutPrefix(n.text, "args.")
	if !ok {
		im.addf(n.at, path, "expected a path such as args.amount, found %s", n.describe())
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
func (im *importer) check(argument, present, op string, value *node, path string) string {
	var test string
	switch op {
	case "exists":
		if exists := present + " && " + argument + " != null"; im.word(value, path, booleans) == "true" {
			test = exists
		} else {
			test = "!(" + exists + ")"
		}
		return test
	case "in", "not_in":
		if value.kind != kindList {
			im.addf(value.at, path, "%s needs a list, found %s", op, value.describe())
		}
		var items []string
		for i, item := range value.items {
			items = append(items, im.literal(item, itemPath(path, i)))
		}
		if test = argument + " in [" + strings.Join(items, ", ") + "]"; op == "not_in" {
			test = "!(" + test + ")"
		}
	case "regex":
		im.text(value, path)
		test = argument + ".matches(" + celString(value.text) + ")"
	case "contains":
		// In an object, CEL's in would find a key, which Intercept does not.
		element, inText := im.literal(value, path), "false"
		if strings.HasPrefix(element, "'") {
			inText = argument + ".contains(" + element + ")"
		}
		test = "(type(" + argument + ") == list ? " + element + " in " + argument + " : " + inText + ")"
	default:
		operand := im.literal(value, path)
		if op != "eq" && op != "neq" && jsontext.Value(operand).Kind() != '0' {
			im.addf(value.at, path, "%s needs a number, found %s", op, value.describe())
		}
		test = argument + " " + comparators[op] + " " + operand
	}
	if _, err := expr.Condition(test); err != nil {
		im.addf(value.at, path, "%v", err)
	}
	return present + " && " + test
}

func (im *importer) literal(n *node, path string) string {
	if _, ok := im.text(n, path); !ok {
		return "0"
	}
	if typed := appendTypedScalar(nil, n); typed[0] != '"' {
		return string(typed)
	}
	if !n.quoted && yamlNumber.MatchString(n.text) {
		im.addf(n.at, path, "write %s in plain digits if it is a number, or in quotes if it is text", quote(n.text))
		return "0"
	}
	return celString(n.text)
}

// celString uses single quotes, which need no escape inside YAML's double ones.
func celString(text string) string {
	quoted := strconv.Quote(text)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + "'"
}

// interceptCounter is a rule's state block.
type interceptCounter struct {
	path, window, cost string
	increment          int64
}

func (im *importer) counter(n *node, path, tool string) interceptCounter {
	c := interceptCounter{increment: 1}
	if n == nil || !im.complete(n, path, interceptStateKeys, "counter", "window") {
		return c
	}
	if tool == interceptWildcard {
		tool = "_global"
	}
	c.path, c.window = "state."+tool+"."+n.get("counter").text, im.word(n.get("window"), fieldPath(path, "window"), interceptWindows)
	if from := n.get("increment_from"); from != nil {
		c.cost, _, _ = im.argument(from, fieldPath(path, "increment_from"))
		im.differs(differsCosts)
	} else if step := n.get("increment"); step != nil {
		if c.increment = wholeNumber(step.text); c.increment < 1 {
			im.addf(step.at, fieldPath(path, "increment"), "only a whole number from 1 can be carried over")
			c.increment = 1
		}
	}
	return c
}

// counterLimit follows Intercept, which holds the bound against the count with the call in it.
func (im *importer) counterLimit(c interceptCounter, op string, bound *node, path string) *node {
	most := wholeNumber(bound.text)
	if op == "lt" {
		most--
		im.differs("%s: lt %s becomes a limit of %d, which is what Intercept lets through too.", path, bound.text, most/c.increment)
	}
	if most /= c.increment; most < 1 {
		im.addf(bound.at, fieldPath(path, "value"), "expected a whole number that lets at least one call through; to let none, write action: deny")
	}
	return sharedLimit(most, c.window, c.cost)
}

func (im *importer) shorthandLimit(n *node, path string) *node {
	count, window, _ := strings.Cut(n.text, "/")
	most := wholeNumber(strings.TrimSpace(count))
	if window = keyword(window); most < 1 || !slices.Contains(interceptWindows.known, window) {
		im.addf(n.at, path, "expected a count per minute, hour or day, such as 5/hour, found %s", n.describe())
	}
	return sharedLimit(most, window, "")
}

func sharedLimit(most int64, window, cost string) *node {
	limit := mapOf(
		entryOf("max", &node{kind: kindScalar, text: strconv.FormatInt(most, 10)}),
		entryOf("window", nameNode(window)), entryOf("per", nameNode(string(PerServer))),
	)
	if cost != "" {
		limit = with(limit, entryOf("cost", nameNode(cost)))
	}
	return limit
}
