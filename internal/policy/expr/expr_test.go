package expr

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func scopeOf(arguments string, omitted Omitted) *Scope {
	return NewScope(Input{
		Agent: "bot", Tool: "stop_vm", Category: "write", Severity: "high", Now: time.Date(2026, 7, 1, 22, 30, 0, 0, time.UTC),
		Arguments: jsontext.Value(arguments), Omitted: omitted,
	})
}

// answer returns "true", "false" or the error.
func answer(t testing.TB, source string, s *Scope) string {
	t.Helper()
	e, err := Condition(source)
	require.NoError(t, err, source)
	holds, err := s.Holds(e)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(holds)
}

func TestConditions(t *testing.T) {
	const (
		twin      = "a key differs only by letter case from the one that is read"
		wrongForm = "a value has the wrong type or form (args.x)"
	)
	for source, cases := range map[string]map[string]string{
		"args.x == 100": {
			`{"x":100}`: "true", `{"x":100.0}`: "true", `{"x":1e2}`: "true", `{"x":1000E-1}`: "true", `{"\u0078":100}`: "true",
			`{"x":101}`: "false", `{"x":100.5}`: "false", `{"x":0e999999999}`: "false",
			`{"x":"100"}`:                 "a string is compared with a number (args.x)",
			`{"x":[100]}`:                 "a list is compared with a number (args.x)",
			`{"x":null}`:                  "null is compared with a number (args.x)",
			`{"x":true}`:                  "a boolean is compared with a number (args.x)",
			`{"x":100.00000000000000001}`: "two numbers differ only in digits that a server may drop (args.x)",
			`{"x":1e999999999}`:           "a number is out of range",
			`{"X":100}`:                   twin + " (args.x)",
			`{}`:                          `"x" is missing from the arguments`,
			``:                            `"x" is missing from the arguments`,
			`{"x":1,"X":100}`:             "the arguments are not a JSON object with distinct keys (args.x)",
		},
		"args.x != 100":                    {`{"x":101}`: "true", `{"x":1e2}`: "false", `{"x":"100"}`: "a string is compared with a number (args.x)"},
		"args.x == 9007199254740993":       {`{"x":9007199254740993}`: "true", `{"x":9007199254740992}`: "false", `{"x":9007199254740993.0}`: "true"},
		"args.x == -9007199254740993.0":    {`{"x":-9007199254740993}`: "true", `{"x":-9007199254740992}`: "false"},
		"args.x > 18446744073709551615u":   {`{"x":18446744073709551616}`: "true", `{"x":18446744073709551615}`: "false"},
		"args.x + 0.2 == 0.3":              {`{"x":0.1}`: "true", `{"x":"0.1"}`: wrongForm},
		"args.x / 2 == 1.5 && -args.x < 0": {`{"x":3}`: "true"},
		"args.x % 2 == 1":                  {`{"x":3.0}`: "true", `{"x":3.5}`: "false"},
		"1 / args.x > 0":                   {`{"x":0}`: "it divides by zero (args.x)"},
		"args.x <= 0.3":                    {`{"x":0.3}`: "true", `{"x":0.31}`: "false", `{"x":"0"}`: "a string is compared with a number (args.x)"},
		"double(args.x) > 5":               {`{"x":"5.5"}`: "true", `{"x":5.5}`: "true", `{"x":"NaN"}`: "a number is out of range (args.x)"},
		"int(args.x) == 5":                 {`{"x":"5"}`: "true", `{"x":5.9}`: "true", `{"x":"hunter2"}`: wrongForm},
		"string(args.x) == '0.5'":          {`{"x":5e-1}`: "true"},
		"args.x == null":                   {`{"x":null}`: "true", `{"x":"a"}`: "false"},
		"args.x == args.y":                 {`{"x":null,"y":null}`: "true", `{"x":null,"y":1}`: "null is compared with a number (args.x, args.y)"},
		"args.x in [1, 2, null]":           {`{"x":2.0}`: "true", `{"x":null}`: "true", `{"x":3}`: "false", `{"x":"1"}`: "a string is compared with a number (args.x)"},
		"args.x in {1: true}":              {`{"x":1}`: "true", `{"x":"1"}`: "a string is compared with a number (args.x)"},
		"100 in args.x":                    {`{"x":[1,100]}`: "true", `{"x":[]}`: "false", `{"x":[1,"100"]}`: "a number is compared with a string (args.x)", `{"x":"100"}`: "in needs a list or an object, not a string (args.x)"},
		"args.x == [100]":                  {`{"x":[1e2]}`: "true", `{"x":[100,1]}`: "false", `{"x":["100"]}`: "a string is compared with a number (args.x)"},
		"args.x == {'a': 1}":               {`{"x":{"a":1}}`: "true", `{"x":{"b":1}}`: "false", `{"x":{"A":1}}`: twin + " (args.x)"},
		"has(args.ask)":                    {`{"ask":null}`: "true", `{}`: "false", `{"Ask":1}`: twin + " (args.ask)", `{"aſK":1}`: twin + " (args.ask)"},
		"has(args.x.force)":                {`{"x":{}}`: "false", `{"x":{"FORCE":1}}`: twin + " (args.x)", `{"x":"{\"force\":1}"}`: `"force" is missing from the arguments`},
		"'x' in args":                      {`{"x":1}`: "true", `{}`: "false", `{"X":1}`: twin + " (args.x)"},
		"args[args.x] == 1":                {`{"x":"hunter2"}`: "a key is missing (args.x)", `{"x":"1"}`: "a key is missing (args.x)"},
		"args['a-b'] == 1":                 {`{}`: `"a-b" is missing from the arguments`},
		"args.x":                           {`{"x":true}`: "true", `{"x":"true"}`: "it gives a string, not true or false"},
		"args.x.exists(v, v.id == 1)":      {`{"x":[{"id":2},{"id":1}]}`: "true", `{"x":[{"id":2},{"id":"1"}]}`: "a string is compared with a number"},
		"args.x.exists_one(v, v > 1)":      {`{"x":[1,2]}`: "true", `{"x":[2,2]}`: "false"},
		"args.x.map(v, v * 2) == [1, 4]":   {`{"x":[0.5,2]}`: "true"},
		"args.all(k, k in ['a', 'b'])":     {`{"a":1}`: "true", `{"a":1,"c":1}`: "false"},
		"args.x.matches('^[a-z]+$')":       {`{"x":"abc"}`: "true", `{"x":"abc\n"}`: "false", `{"x":1}`: "matches needs a string, not a number (args.x)"},
		"args.x.startsWith('/srv/')":       {`{"x":"/srv/a"}`: "true", `{"x":["/srv/"]}`: wrongForm},
		"type(args.x) == string":           {`{"x":"a"}`: "true", `{"x":{}}`: "false", `{"x":0.5}`: "false"},
		"args.a == 1 || args.b == 1":       {`{"b":1}`: "true", `{"b":2}`: `"a" is missing from the arguments`},

		"args.x.trim().lowerAscii().split('@')[1] == 'example.com'":                                    {`{"x":" A@Example.COM "}`: "true"},
		"agent.name + tool.name == 'botstop_vm' && tool.category == 'write' && tool.severity != 'low'": {`junk`: "true"},
		"now.getHours() == 22 && now.getHours('Europe/Berlin') == 0":                                   {``: "true"},
		"now - timestamp(args.x) > duration('1h')":                                                     {`{"x":"2026-07-01T20:00:00Z"}`: "true", `{"x":"hunter2"}`: wrongForm},
	} {
		for arguments, want := range cases {
			assert.Equal(t, want, answer(t, source, scopeOf(arguments, Omitted{})), "%s on %s", source, arguments)
		}
	}
}

func TestWhatWasLeftOutIsNeverGuessed(t *testing.T) {
	const record = `{"id":1,"key":"[x]","text":"a [x] b","list":[1,"[x]"],"cut":{"a":1,"[x]":"[x]"},"rows":[{"id":1,"key":"[x]"}]}`
	marked, keys, none, unknown := Omitted{Marks: []string{"[x]"}}, Omitted{Values: true}, Omitted{All: true}, ErrOmitted.Error()
	for _, c := range []struct {
		omitted Omitted
		want    string
		sources []string
	}{
		{marked, "true", []string{"args.id == 1", "has(args.key)", "args.cut.a == 1", "args.key == 'a' || args.id == 1", "args.rows.all(r, r.id == 1)", "!has(args.other)"}},
		{marked, unknown, []string{
			"args.key == 'a'", "args.key == null", "has(args.key.a)", "args.text.contains('c')", "size(args.list) == 2", "2 in args.list",
			"has(args.cut.b)", "size(args.cut) == 2", "args.cut.all(k, k != 'b')", "args.rows.exists(r, r.key == 'a')",
			"args.rows == [{'id': 1, 'key': 'a'}]", "args.key == 'a' || args.missing == 1", "args.key.matches('a')",
			"{'id': 1, 'key': 'a'} in args.rows", "args.key.exists(k, k == 1)", "size(args.rows.filter(r, r.key == 'a')) == 0",
		}},
		{Omitted{}, "true", []string{"args.key == '[x]'"}},
		{keys, "true", []string{"has(args.id) && !has(args.other)"}},
		{keys, unknown, []string{"args.id == 1"}},
		{none, "true", []string{"agent.name == 'bot'"}},
		{none, unknown, []string{"has(args.id)", "args.id == 1", "size(args) == 0"}},
	} {
		for _, source := range c.sources {
			assert.Equal(t, c.want, answer(t, source, scopeOf(record, c.omitted)), source)
		}
	}
}

func TestAmounts(t *testing.T) {
	amount := func(source, x string) (int64, error) {
		e, err := Cost(source)
		require.NoError(t, err)
		return scopeOf(`{"x":`+x+`}`, Omitted{}).Amount(e)
	}
	for x, want := range map[string]int64{
		"0": 0, "-0.0": 0, "0.1": 100_000, "1.005": 1_005_000, "1e2": 100 * Unit, "0.0000001": 1, "9007199254.740991": 1<<53 - 1, "1e300": math.MaxInt64,
	} {
		got, err := amount("args.x", x)
		require.NoError(t, err, x)
		assert.Equal(t, want, got, x)
	}
	cents, err := amount("args.x / 100", "99")
	require.NoError(t, err)
	assert.EqualValues(t, 990_000, cents)
	for x, want := range map[string]string{"-0.0000001": "it is negative", `"5"`: "it gives a string, not a number", "null": "it gives null, not a number"} {
		_, err := amount("args.x", x)
		assert.EqualError(t, err, want)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for source, want := range map[string]string{
		"vmid == 1":                  "unknown name 'vmid'",
		"tool.nmae == 'a'":           "unknown name 'tool.nmae'",
		"args.a = 1":                 "write == to compare (at character 8 of the expression)",
		"args.a and args.b":          "write &&, || and !",
		"args.a\u00a0== 1":           "not a no-break one",
		"args.a == “x”":              "write straight quotes",
		"args.a ==":                  "ends too soon",
		"size(args.a)":               "gives a number, where a boolean is needed",
		"agent.name == 1":            "a string is compared with a number",
		"agent.name in ['a', 1]":     "a string is compared with a number",
		"'a' in agent.name":          "to search text, use contains",
		"tool.severity >= 'high'":    "by the alphabet",
		"'Read' == tool.category":    `tool.category is never "Read"`,
		"tool.severity in ['grave']": `tool.severity is never "grave"`,
		"args.a.matches('(')":        "missing closing )",
		"args.a.matches(args.b)":     "must be written in quotes",
		"now > timestamp('today')":   "invalid timestamp",
		strings.Repeat("(", 9000):    "longer than 8 KiB",
	} {
		_, err := Condition(source)
		assert.ErrorContains(t, err, want, source)
	}
}

func TestWorkIsBounded(t *testing.T) {
	arguments := `{"list":[` + strings.Repeat("1,", 5000) + `1],"text":"` + strings.Repeat("a", 1<<20) + `"}`
	for _, source := range []string{
		"args.list.all(a, args.list.all(b, a == b))",
		"args.list.all(a, !(2 in args.list))",
		"args.list.all(a, size(args.text) > 0)",
		"args.text.matches('(a*b?){200}c')",
		"[[1]]" + strings.Repeat(".map(x, [x, x, x, x])", 20) + ".all(x, x == x)",
		"[args.list]" + strings.Repeat(".map(x, x + x)", 25) + ".all(x, 2 in x)",
		"[args.text]" + strings.Repeat(".map(x, x + x)", 25) + " == []",
	} {
		assert.Contains(t, answer(t, source, scopeOf(arguments, Omitted{})), errTooMuchWork, source)
	}

	s := scopeOf(arguments, Omitted{})
	const modest = "args.list.all(a, a == 1) && !args.text.contains('b')"
	assert.Equal(t, "true", answer(t, modest, s))
	for range 20 {
		answer(t, modest, s)
	}
	assert.Contains(t, answer(t, "true", s), errTooMuchWork, "one call has one budget")
}

func TestSpellingAndArguments(t *testing.T) {
	e, err := Condition("has( args.a )&&args['b'].c=='x' // why\n || 'd' in args")
	require.NoError(t, err)
	assert.Equal(t, `has(args.a) && args["b"].c == "x" || "d" in args`, e.String())
	assert.Equal(t, []string{"a", "b", "d"}, e.Arguments())
}

func BenchmarkHolds(b *testing.B) {
	e, err := Condition("args.vmid < 200 || !(args.node in ['pve1', 'pve2'])")
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = scopeOf(`{"vmid":250,"node":"pve2"}`, Omitted{}).Holds(e)
	}
}
