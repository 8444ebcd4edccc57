package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

func TestSchemaAgreesWithTheParser(t *testing.T) {
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal([]byte(Schema), &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	validate := func(text []byte) error {
		var value any
		require.NoError(t, json.Unmarshal(text, &value))
		return resolved.Validate(value)
	}
	for _, c := range engineCases(t) {
		text, err := ToJSON([]byte(c.Policy))
		require.NoError(t, err)
		assert.NoError(t, validate(text), c.name)
	}
	for _, wrong := range []string{`{"tool":{}}`, `{"tools":{"a":"dney"}}`, `{"rate_limit":{"max":1,"window":1,"cost":"1"}}`} {
		assert.Error(t, validate([]byte(wrong)), wrong)
	}
	for keys, properties := range map[*syntax.Vocabulary]*jsonschema.Schema{
		&policyKeys: &schema, &Categories: schema.Properties["categories"],
		&ruleKeys: schema.Definitions["rule"].AnyOf[1], &flowKeys: schema.Definitions["flow"], &inspectKeys: schema.Definitions["inspection"],
		&patternKeys: schema.Definitions["kind"].AnyOf[1], &limitKeys: schema.Definitions["limit"].AnyOf[1],
	} {
		assert.ElementsMatch(t, keys.Words, slices.Collect(maps.Keys(properties.Properties)))
	}
}
