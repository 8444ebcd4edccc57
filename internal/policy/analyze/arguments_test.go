package analyze

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestAConstraintThatFitsNoToolOrBreaksOneIsWarnedOf(t *testing.T) {
	tools := policy.NewServerTools([]policy.KnownTool{
		{Tool: policy.Tool{Name: "a"}, Definition: []byte(`{"inputSchema":{"properties":{"node":{"type":"string"},"vmId":{"type":"number"}}}}`)},
		{Tool: policy.Tool{Name: "b"}, Definition: []byte(`{"inputSchema":{"properties":{"node":{"type":"array"},"vmid":{}}}}`)},
	})
	for constraints, want := range map[string]string{
		"{nod: true}":                         `none of the server's tools lists an argument "nod"; did you mean "node"?`,
		"{vmid: true}":                        `"a" spells it "vmId", which this denies; constrain that spelling too`,
		"{node: {type: string}}":              `"b" gives it the type "array", which this denies`,
		"{vmid: true, vmId: {type: integer}}": "",
	} {
		var messages []string
		for _, warning := range Warnings(mustLoad(t, "arguments: "+constraints), tools, nil) {
			messages = append(messages, warning.Message)
		}
		assert.Equal(t, want, strings.Join(messages, "\n"), constraints)
	}
}

func TestWideningWhatArgumentsMayBeIsALoosening(t *testing.T) {
	const pattern, pair = "arguments: {node: {pattern: ^pve}}", "arguments: {node: {enum: [pve1, pve2]}}"
	for _, c := range []struct {
		before, after string
		loosens       bool
	}{
		{"validate_arguments: true", "{}", true},
		{"{}", "validate_arguments: true", false},
		{pair, "{}", true},
		{pair, pattern, true},
		{pair, "arguments: {node: {enum: [pve1, pve3]}}", true},
		{pair, "arguments: {node: {const: pve1}}", false},
		{pattern, pair, false},
		{pattern, pattern, false},
	} {
		found := Loosenings(mustLoad(t, c.before).Policy, mustLoad(t, c.after).Policy, labTools)
		assert.Equal(t, c.loosens, len(found) > 0, "%s to %s", c.before, c.after)
	}
}
