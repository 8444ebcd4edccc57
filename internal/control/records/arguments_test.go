package records

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/policy/expr"
)

func TestPathArgumentsAreThoseThatTakeAnyText(t *testing.T) {
	page, err := Classify([]byte(`[
		{"name":"get_a","inputSchema":{"properties":{"node":{"type":"string"},"id":{"anyOf":[{"type":"string"},{"type":"null"}]},"note":{"type":"string"}}}},
		{"name":"get_b","inputSchema":{"properties":{"node":{"type":"string"},"id":{"type":"integer"},"zone":{"type":"string","enum":["a"]}}}}]`))
	require.NoError(t, err)
	assert.Empty(t, page.Items[0].Warnings, "it is no sign of poisoning")
	found := PathArguments(page.Items)
	require.Len(t, found, 2)
	assert.Equal(t, []string{"node", "id"}, []string{found[0].Name, found[1].Name})
	assert.Equal(t, []string{"get_a", "get_b"}, found[0].Tools)

	offered, err := argschema.Compile(found[1].Constraint)
	require.NoError(t, err)
	schema := argschema.Object(map[string]*argschema.Schema{"id": offered})
	for value, allowed := range map[string]bool{
		`"local-lvm"`: true, `"UPID:pve1:0A:root@pam!ci:"`: true, `7`: true, `null`: true,
		`"1/stop"`: false, `".."`: false, `""`: false, `"a#"`: false, `"a?b"`: false, `"a%2f"`: false, `"a\\b"`: false, `"a\n"`: false, `["1/stop"]`: false,
	} {
		assert.Equal(t, allowed, schema.Check(argschema.Read([]byte(`{"id":`+value+`}`), expr.Omitted{})) == nil, value)
	}
}
