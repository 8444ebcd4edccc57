package argschema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

const draft7 = `"$schema":"http://json-schema.org/draft-07/schema#",`

func input(schema string) Input {
	return InputOf([]byte(`{"name":"tool","inputSchema":` + schema + `}`))
}

func problem(schema string) string { return Problems([]Input{input(schema)})[0] }

func ofA(schema string) string { return `{"properties":{"a":` + schema + `}}` }

func verdict(t *testing.T, schema, arguments string, omitted expr.Omitted) string {
	t.Helper()
	compiled := input(schema).Schema()
	require.NotNil(t, compiled, problem(schema))
	if err := compiled.Check(Read([]byte(arguments), omitted)); err != nil {
		return err.Error()
	}
	return ""
}

func joined(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.NewReplacer("THIS", fmt.Sprint(i), "NEXT", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

func TestNumbersAreComparedExactly(t *testing.T) {
	for schema, values := range map[string]map[string]bool{
		`{"const":9007199254740993}`:       {"9007199254740993": true, "9007199254740992": false},
		`{"maximum":18446744073709551616}`: {"18446744073709551616": true, "18446744073709551617": false},
		`{"enum":[100]}`:                   {"100.0": true, "1e2": true, "10000E-2": true, `"100"`: false, "100.00000000000000001": false},
		`{"type":"integer"}`:               {"1.0": true, "1e3": true, "1.5": false, "1.0000000000000000001": false},
		`{"multipleOf":0.1}`:               {"0.3": true, "0.35": false},
		`{"minimum":0}`:                    {"0e99999999999999999999": true, "-0": true, "-1e-300": false},
		// A server would round these to 100.
		`{"not":{"const":100}}`:    {"100.00000000000000001": false, "100.001": true},
		`{"exclusiveMaximum":100}`: {"99.99999999999999999": false, "99.999999999999986": true},
	} {
		for value, valid := range values {
			assert.Equal(t, valid, verdict(t, ofA(schema), `{"a":`+value+`}`, expr.Omitted{}) == "", "%s under %s", value, schema)
		}
	}
}

func TestAFaultNamesTheArgumentAndWhatItShouldBeButNoValue(t *testing.T) {
	for _, c := range [][3]string{
		{ofA(`{"type":"number"}`), `{"a":"hunter2"}`, `the argument "a" must be a number`},
		{ofA(`{"enum":["x","y",3]}`), `{"a":"hunter2"}`, `the argument "a" must be "x", "y" or 3`},
		{ofA(`{"enum":[` + joined(12, "THIS") + `]}`), `{"a":77}`, `the argument "a" must be 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 or one of 2 more`},
		{ofA(`{"pattern":"^\\d+$"}`), `{"a":"hunter2"}`, `the argument "a" must match the pattern ^\d+$`},
		{ofA(`{"maximum":0.5}`), `{"a":77}`, `the argument "a" must be at most 0.5`},
		{ofA(`{"anyOf":[{"type":"string"},{"type":"null"}]}`), `{"a":77}`, `the argument "a" must be a string or null`},
		{ofA(`{"anyOf":[{"type":"string","maxLength":2},{"type":"null"}]}`), `{"a":"hunter2"}`, `the argument "a" must have a length of at most 2`},
		{ofA(`{"oneOf":[{"minimum":1},{"minimum":2}]}`), `{"a":77}`, `the argument "a" must have only one of the forms that the schema allows`},
		{ofA(`{"items":{"properties":{"b":{"type":"null"}}}}`), `{"a":[{},{"b":77}]}`, `the argument "a[1].b" must be null`},
		{ofA(`{"additionalProperties":{"type":"null"}}`), `{"a":{"hunter2":77}}`, `the argument "a.*" must be null`},
		{ofA(`{"propertyNames":{"maxLength":2}}`), `{"a":{"hunter2":77}}`, `a key in the arguments must have a length of at most 2`},
		{ofA(`{"contains":{"const":1}}`), `{"a":[77]}`, `the argument "a" must meet the schema's "contains"`},
		{`{"required":["a"]}`, `null`, `the argument "a" is required`},
		{`{"additionalProperties":false}`, `{"z":1,"b":77}`, `the argument "b" must be left out, since the schema does not have it`},
		{`{"properties":{"c":false,"b":false,"d":false}}`, `{"d":1,"c":1,"b":1}`, `the argument "b" must be left out`},
		{`{}`, `[77]`, `the arguments must be a JSON object with distinct keys`},
	} {
		assert.Equal(t, c[2], verdict(t, c[0], c[1], expr.Omitted{}))
	}
}

func TestAPropertyInAnotherLetterCaseIsRefused(t *testing.T) {
	const schema = `{"properties":{"vmid":{"type":"number"},"disks":{"items":{"$ref":"#/$defs/disk"}}},
		"anyOf":[{"properties":{"id":{}}},{"properties":{"ID":{}}}],"$defs":{"disk":{"properties":{"kind":{"enum":["ssd"]}}}}}`
	for arguments, want := range map[string]string{
		`{"VMID":"x"}`:                  `the argument "vmid" must be spelt in exactly this letter case`,
		`{"disks":[{"\u212aind":"x"}]}`: `the argument "disks[0].kind" must be spelt in exactly this letter case`,
		`{"ID":1,"Kind":"x"}`:           "",
	} {
		assert.Equal(t, want, verdict(t, schema, arguments, expr.Omitted{}))
	}
}

func TestTheCommonDraftsAreRead(t *testing.T) {
	for _, schema := range []string{
		ofA(`{"prefixItems":[{"type":"number"}]}`),
		ofA(`{"items":[{"type":"number"}]}`),
		`{` + draft7 + `"properties":{"a":{"items":[{"$ref":"#/definitions/n"}]}},"definitions":{"n":{"type":"number"}}}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#","properties":{"a":{"items":{"type":"number","minimum":0,"exclusiveMinimum":true}}}}`,
	} {
		assert.Empty(t, verdict(t, schema, `{"a":[1]}`, expr.Omitted{}), schema)
		assert.Equal(t, `the argument "a[0]" must be a number`, verdict(t, schema, `{"a":["1"]}`, expr.Omitted{}), schema)
	}
	assert.Empty(t, verdict(t, `{`+draft7+`"properties":{"a":{"format":"date"}}}`, `{"a":"tomorrow"}`, expr.Omitted{}), "a tool's formats are not checked")
}

func TestAPatternThatGoCannotCompileIsSkippedAlone(t *testing.T) {
	const schema = `{"properties":{"mail":{"type":"string","pattern":"^(?!\\.).+$"},"word":{"pattern":"^[\\u0061-\\u{7a}]+$"}}}`
	assert.Contains(t, problem(schema), `"^(?!\\.).+$" is not in RE2 syntax. The rest is.`)
	assert.Empty(t, verdict(t, schema, `{"mail":".","word":"az"}`, expr.Omitted{}))
	assert.Contains(t, verdict(t, schema, `{"mail":1}`, expr.Omitted{}), "must be a string")
	assert.Contains(t, verdict(t, schema, `{"word":"A"}`, expr.Omitted{}), "must match")
	_, err := Compile([]byte(schema))
	assert.ErrorContains(t, err, "RE2", "no part of a policy is skipped")
}

func TestNoReferenceIsFetched(t *testing.T) {
	var asked atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	for _, schema := range []string{ofA(`{"$ref":"` + server.URL + `"}`), ofA(`{"$ref":"file://` + file + `"}`), `{"$schema":"` + server.URL + `"}`, ofA(`{"$ref":"other.json"}`)} {
		assert.Contains(t, problem(schema), "fetches no schema")
		_, err := Compile([]byte(schema))
		assert.ErrorContains(t, err, "fetches no schema")
	}
	assert.Zero(t, asked.Load())
}

func TestASchemaThatCannotBeCompiledSaysWhy(t *testing.T) {
	for schema, why := range map[string]string{
		ofA(`{"type":"strng"}`): `properties.a.type must be "array", "boolean"`,
		`{"$schema":"https://json-schema.org/draft/2020-12/meta/validation","$ref":"#/not","not":{"multipleOf":0}}`: "more than 0",
		`"text"`:                                "it must be a boolean or an object",
		ofA(`{"$ref":"#/$defs/gone"}`):          `"#/$defs/gone" not found`,
		ofA(`{"not":{"pattern":"(?=a)"}}`):      "other parts depend on it",
		`{"patternProperties":{"(?=a)":false}}`: "other parts depend on it",
		ofA(`{"$ref":"#/properties/a"}`):        "in a circle",
		`{"$ref":"#/$defs/0","$defs":{` + joined(14, `"THIS":{"allOf":[{"$ref":"#/$defs/NEXT"},{"$ref":"#/$defs/NEXT"}]}`) + `,"14":{}}}`: "unfold too far",
		`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`:                                                                             "$dynamicRef",
		ofA(`{"minimum":1e999999}`):                                                                "out of range",
		ofA(`{"enum":[` + joined(100_000, "THIS") + `]}`):                                          "too large",
		`{"properties":{` + joined(6000, `"THIS":{}`) + `}}`:                                       "too large",
		`{"properties":{"` + strings.Repeat("k", 1e5) + `":{"allOf":[` + joined(20, `{}`) + `]}}}`: "too large",
		ofA(`{"pattern":"` + strings.Repeat(`a{1000}`, 100) + `"}`):                                "too large",
		ofA(`{"pattern":"` + strings.Repeat(`\\pL`, 1000) + `"}`):                                  "too large",
	} {
		assert.Contains(t, problem(schema), why, "%.80s", schema)
		assert.Nil(t, input(schema).Schema(), "%.80s", schema)
	}
}

func TestTheWorkOfACheckIsBounded(t *testing.T) {
	nested := strings.Repeat(`{"a":`, 18) + "1" + strings.Repeat("}", 18)
	for name, c := range map[string][2]string{
		"doubling with depth": {ofA(`{"allOf":[{"$ref":"#"},{"$ref":"#"}]}`), nested},
		"a long enum":         {ofA(`{"items":{"enum":[` + joined(2000, "THIS") + `]}}`), `{"a":[` + joined(200, "1999") + `]}`},
		"unique arrays":       {ofA(`{"uniqueItems":true}`), `{"a":[` + joined(5000, "[THIS]") + `]}`},
		"a slow pattern":      {ofA(`{"pattern":"(a?){500}b"}`), `{"a":"` + strings.Repeat("a", 20_000) + `"}`},
		"many failures":       {ofA(`{"items":{"allOf":[` + joined(500, "false") + `]}}`), `{"a":[` + joined(500, "1") + `]}`},
	} {
		assert.Equal(t, errTooMuchWork.Error(), verdict(t, c[0], c[1], expr.Omitted{}), name)
	}
	for name, c := range map[string][2]string{
		"a tree":         {ofA(`{"anyOf":[{"type":"number"},{"$ref":"#"}]}`), nested},
		"a long enum":    {ofA(`{"enum":[` + joined(10_000, "THIS") + `]}`), `{"a":9999}`},
		"unique strings": {ofA(`{"uniqueItems":true,"items":{"type":"string"}}`), `{"a":[` + joined(50_000, `"id-THIS"`) + `]}`},
		"a large file":   {ofA(`{"type":"string","pattern":"^[A-Za-z0-9+/]*={0,2}$"}`), `{"a":"` + strings.Repeat("a", 2<<20) + `"}`},
		"many rows": {
			ofA(`{"items":{"required":["id"],"properties":{"id":{"type":"integer"},"name":{"anyOf":[{"type":"string"},{"type":"null"}]}}}}`),
			`{"a":[` + joined(20_000, `{"id":THIS,"name":"row THIS"}`) + `]}`,
		},
	} {
		assert.Empty(t, verdict(t, c[0], c[1], expr.Omitted{}), name)
	}
}

func TestWhatARecordLeftOutIsNotGuessed(t *testing.T) {
	const schema = `{"required":["n"],"properties":{"n":{"type":"number"},"text":{"type":"string"},"word":{"pattern":"^\\w+$"},"list":{"minItems":3}}}`
	marked, doubt := expr.Omitted{Marks: []string{"[gone]"}}, expr.ErrOmitted.Error()
	for _, c := range []struct {
		arguments string
		omitted   expr.Omitted
		want      string
	}{
		{``, expr.Omitted{All: true}, doubt},
		{`{"n":null}`, expr.Omitted{Values: true}, doubt},
		{`{"text":null}`, expr.Omitted{Values: true}, `the argument "n" is required`},
		{`{"n":"[gone]"}`, marked, doubt},
		{`{"n":1,"word":"a[gone]"}`, marked, doubt},
		{`{"n":1,"list":["[gone]"]}`, marked, doubt},
		{`{"[gone]":"[gone]"}`, marked, doubt},
		{`{"n":1,"text":"a[gone]","other":"[gone]"}`, marked, ""},
		{`{"n":"1","word":"[gone]"}`, marked, `the argument "n" must be a number`},
	} {
		assert.Equal(t, c.want, verdict(t, schema, c.arguments, c.omitted), c.arguments)
	}
	const tied = `{"if":{"properties":{"key":{"const":"k"}}},"else":{"properties":{"n":false}}}`
	assert.Equal(t, doubt, verdict(t, tied, `{"key":"[gone]","n":1}`, marked))
	assert.Equal(t, doubt, verdict(t, `{"const":{"key":"k"}}`, `{"key":"[gone]"}`, marked))
	assert.Equal(t, doubt, verdict(t, ofA(`{"propertyNames":{"maxLength":1}}`), `{"a":{"[gone]":"[gone]"}}`, marked))
}

func TestSchemasThatDifferOnlyInAnnotationsAreHeldOnce(t *testing.T) {
	const bare = `{"properties":{"title":{"const":{"description":1.0}}}}`
	described := input(`{"title":"T", "properties":{"title":{"description":"D","const":{"description":1.0}}}}`)
	assert.Equal(t, bare+"\n", described.text.Value())
	assert.Same(t, input(bare).Schema(), described.Schema())
	assert.Nil(t, InputOf([]byte(`{"name":"tool"}`)).Schema())
}

func TestTheCacheDropsWhatIsNotUsed(t *testing.T) {
	var c cache
	heavy := func(i int) Input { return input(fmt.Sprintf(`{"const":"%d%s"}`, i, strings.Repeat("x", 1<<20))) }
	used, unused := c.get(heavy(0)).schema, c.get(heavy(1)).schema
	for i := 2; i < 20; i++ {
		c.get(heavy(i))
		assert.Same(t, used, c.get(heavy(0)).schema)
	}
	assert.NotSame(t, unused, c.get(heavy(1)).schema)
}
