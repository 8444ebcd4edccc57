package argschema

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/policy/expr"
)

// grow draws one of the leaves, or one of the branches with each @ in it grown in turn.
func grow(t *rapid.T, depth int, leaves, branches []string) string {
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "stop") == 3 {
		return rapid.SampledFrom(leaves).Draw(t, "leaf")
	}
	text := rapid.SampledFrom(branches).Draw(t, "branch")
	for strings.Contains(text, "@") {
		text = strings.Replace(text, "@", grow(t, depth-1, leaves, branches), 1)
	}
	return text
}

func TestNoSchemaHasAValueQuotedOrAnAnswerVary(t *testing.T) {
	leaves := strings.Fields(`true false {"type":"integer"} {"enum":[]} {"const":[1]} {"maximum":1} {"pattern":"^a"} {"$ref":"#"} {"required":["z"]}
		{"uniqueItems":true} {"additionalProperties":false} {"dependentRequired":{"a":["z"]}} {"minProperties":9} {"multipleOf":2}`)
	branches := strings.Fields(`{"anyOf":[@,@]} {"oneOf":[@,@]} {"allOf":[@,@]} {"not":@} {"if":@,"then":@,"else":@} {"items":@} {"contains":@}
		{"prefixItems":[@],"unevaluatedItems":@} {"properties":{"a":@},"additionalProperties":@} {"patternProperties":{"h":@},"unevaluatedProperties":@}
		{"propertyNames":@} {"dependentSchemas":{"a":@}} {"items":[@],"additionalItems":@}`)
	testenv.Property(t, func(t *rapid.T) {
		schema := input(ofA(grow(t, 3, leaves, branches))).Schema()
		if schema == nil {
			return
		}
		for range 10 {
			value := grow(t, 3, []string{`"hunter2"`, `77777`, `null`}, []string{`[@,@]`, `{"a":@,"hunter2":@}`})
			args := Read([]byte(`{"a":`+value+`}`), expr.Omitted{})
			if err := schema.Check(args); err != nil {
				require.NotRegexp(t, "hunter2|77777", err.Error())
				require.EqualError(t, schema.Check(args), err.Error())
			}
		}
	})
}
