package importer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/simulate"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return text
}

// Each table of calls says what Intercept's policy reference says of the policy that it names.
func TestImportedPoliciesDecideAsInterceptDoes(t *testing.T) {
	tables, err := filepath.Glob("testdata/*.cases.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, tables)
	for _, table := range tables {
		suite, err := simulate.ParseSuite(readFile(t, table))
		require.NoError(t, err, table)
		imported, err := Intercept(readFile(t, filepath.Join("testdata", suite.Policy)))
		require.NoError(t, err, table)
		p, err := policy.Parse(imported.YAML)
		require.NoError(t, err, table)
		for _, result := range suite.Run(p, nil, policy.ServerTools{}) {
			assert.Empty(t, result.Failure, "%s:%d", table, result.Line)
		}
	}
}

func TestImportReportsDifferences(t *testing.T) {
	imported, err := Intercept(readFile(t, "testdata/shop.yaml"))
	require.NoError(t, err)
	assert.Subset(t, imported.Differences, []string{
		differsWindows, differsRefunds, differsCosts, differsTypes, differsHide,
		"tools.refund.rules[0].conditions[0]: lt 4 becomes a limit of 3, which is what Intercept lets through too.",
	})

	plain, err := Intercept([]byte("version: '1'\ndescription: \"a\\ndefault: allow\"\ndefault: deny\ntools: {a: {rules: []}}"))
	require.NoError(t, err)
	assert.Equal(t, Result{YAML: []byte("# a default: allow\nversion: 1\ndefault: deny\ntools:\n  a: allow\n")}, plain)
}

func TestImportRefusesRatherThanLoosens(t *testing.T) {
	const counted = ", state: {counter: n, window: day}"
	for rule, want := range map[string]string{
		"conditions: [{path: state.other.n, op: lt, value: 5}]" + counted:                             "a counter that its own rule does not keep",
		"conditions: [{path: state.a.n, op: gt, value: 5}]" + counted:                                 "only lt and lte",
		"conditions: [{path: state.a.n, op: lt, value: 1}]" + counted:                                 "at least one call",
		"conditions: [{path: state.a.n, op: lt, value: 9}], state: {counter: n, window: week}":        `unknown window "week"`,
		"conditions: [{path: state.a.n, op: lt, value: 9}], state: {counter: n, window: day, ttl: 1}": `unknown key "ttl"`,
		"conditions: [{path: args.x, op: starts_with, value: a}]":                                     "unknown operator",
		"conditions: [{path: args.x, op: neq, value: 0x10}]":                                          "plain digits",
		"conditions: [{path: args.x, op: neq, value: [1]}]":                                           "expected a single value",
		"conditions: [{path: args.x, op: lt, value: a}]":                                              "needs a number",
		"conditions: [{path: args.x, op: not_in, value: a}]":                                          "needs a list",
		"conditions: [{path: args.x, op: regex, value: '('}]":                                         "missing closing )",
		"conditions: [{path: x, op: eq, value: 1}]":                                                   "a path such as",
		"conditions: [{path: args.x, op: eq}]":                                                        "value: this is required",
		"action: require_approval":                                                                    "unknown action",
		"action: deny, rate_limit: 1/day":                                                             "takes no conditions",
		"rate_limit: 5/second":                                                                        "per minute, hour or day",
		"on_deny: No.":                                                                                "needs conditions",
	} {
		_, err := Intercept([]byte("version: '1'\ntools:\n  a:\n    rules:\n      - {name: r, " + rule + "}"))
		assert.ErrorContains(t, err, want, rule)
		assert.ErrorContains(t, err, "line 5,", rule)
	}
	for src, want := range map[string]string{
		"{version: 1, default: deny, tools: {'get_*': {rules: []}}}": "would be a glob here",
		"{version: 2}": "unknown version", "tools: {}": "starts with version", "": "expected a map",
	} {
		_, err := Intercept([]byte(src))
		assert.ErrorContains(t, err, want, src)
	}
}
