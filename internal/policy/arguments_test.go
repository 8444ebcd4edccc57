package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/policy/expr"
)

const checkingPolicy = `
default: allow
validate_arguments: true
arguments:
  node: {enum: [pve1, pve2]}
tools:
  stop: require_approval
  delete: deny
  resize: [{when: args.vmid < 200, action: deny}, allow]`

func callWithSchema(tool, arguments string) Call {
	input := argschema.InputOf([]byte(`{"inputSchema":{"properties":{"vmid":{"type":"number"}}}}`))
	return Call{Tool: Tool{Name: tool, Input: input}, Arguments: []byte(arguments)}
}

func TestArgumentsMustFitTheirSchemas(t *testing.T) {
	p := mustParse(t, checkingPolicy)
	for _, c := range []struct {
		tool, arguments string
		action          Action
		rule, reason    string
	}{
		{"start", `{"node":"pve1","vmid":100}`, Allow, "default", reasonDefaultAllow},
		{"start", `{}`, Allow, "default", reasonDefaultAllow},
		{"start", `{"vmid":"100/status/stop#"}`, Deny, "validate_arguments", `The argument "vmid" must be a number.`},
		{"start", `{"node":"pve1/qemu"}`, Deny, "arguments", `The argument "node" must be "pve1" or "pve2".`},
		{"start", `{"Node":"pve1"}`, Deny, "arguments", `The argument "node" must be spelt in exactly this letter case.`},
		{"stop", `{"vmid":"1"}`, Deny, "validate_arguments", `The argument "vmid" must be a number.`},
		{"resize", `{"vmid":"1"}`, Deny, "validate_arguments", `The argument "vmid" must be a number.`},
		{"delete", `{"vmid":"1"}`, Deny, "tools.delete", ""},
	} {
		assert.Equal(t, Decision{Action: c.action, Rule: c.rule, Reason: c.reason}, p.Decide(callWithSchema(c.tool, c.arguments)), c.arguments)
	}

	wrong := callWithSchema("start", `{"vmid":"1"}`)
	assert.Equal(t, Allow, mustParse(t, "default: allow\nvalidate_arguments: false").Decide(wrong).Action)
	shadowed := mustParse(t, checkingPolicy+"\nmode: shadow\nrate_limit: 1/minute").Explain(wrong)
	assert.True(t, shadowed.Shadow)
	assert.Empty(t, shadowed.Limits)
	assert.Equal(t, Step{Rule: "validate_arguments", Result: Matched, Action: Deny, Reason: shadowed.Reason}, shadowed.Steps[1])
}

func TestArgumentsThatWereNotKeptAreUndecidableUnlessARuleDenies(t *testing.T) {
	p := mustParse(t, checkingPolicy)
	assert.True(t, p.ReadsArguments())
	for tool, undecidable := range map[string]bool{"start": true, "stop": true, "delete": false} {
		call := callWithSchema(tool, `{"vmid":null}`)
		call.Omitted = expr.Omitted{Values: true}
		assert.Equal(t, undecidable, p.Decide(call).Undecidable, tool)
	}
}

func TestAMistakeInAConstraintIsAnError(t *testing.T) {
	for constraint, want := range map[string]string{
		`node: {enm: [a]}`:                   `line 2, column 10: arguments.node.enm: unknown keyword "enm"; did you mean "enum"?`,
		`node: {items: {anyOf: [{typ: a}]}}`: `arguments.node.items.anyOf[0].typ: unknown keyword`,
		`node: [a, b]`:                       "expected a JSON Schema",
		`node:`:                              "expected a JSON Schema",
		`node: {minimum: low}`:               "minimum must be a number",
		`node: {format: emial}`:              "unknown format",
		`node: {pattern: "(?!a)"}`:           "RE2",
		`node: {$ref: "other.json"}`:         "fetches no schema",
		`"*_id": {type: integer}`:            "cannot be a glob",
		`- node`:                             "expected a map",
	} {
		_, err := Parse([]byte("arguments:\n  " + constraint))
		assert.ErrorContains(t, err, want, constraint)
	}
}

func TestConstraintsKeepTheirTypesBetweenJSONAndYAML(t *testing.T) {
	const text = `{"validate_arguments":true,"arguments":{"a":{"enum":[true,"true",-1,"-1",1e3,null]},"force":false}}`
	source, err := Load([]byte(text))
	require.NoError(t, err)
	stored, err := source.YAML()
	require.NoError(t, err)
	back, err := ToJSON(stored)
	require.NoError(t, err)
	assert.Equal(t, text, string(back))
}

func TestBothKeysNeedAWorkerThatKnowsThem(t *testing.T) {
	for _, source := range []string{"validate_arguments: true", "arguments: {node: {enum: [a]}}"} {
		assert.Greater(t, mustParse(t, source).Level(), FirstLevel, source)
	}
}

func TestEverySpellingOfValidateArgumentsIsNoticedWithoutCompiling(t *testing.T) {
	for _, source := range []string{"validate_arguments: True", `"validate\x5farguments": true`, `{"validate\u005farguments": true}`} {
		require.True(t, mustParse(t, source).ValidatesArguments, source)
		assert.True(t, MayValidateArguments(source), source)
	}
	assert.False(t, MayValidateArguments("default: allow"))
}
