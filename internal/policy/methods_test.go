package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

func TestDecideMethod(t *testing.T) {
	p := mustParse(t, `
default: deny
methods:
  "resources/*": deny
  "resources/templates/*": allow
  resources/list: allow
  "resources/list*": deny
  resources/read: {action: deny, reason: Use the tools.}
  logging/setLevel: Deny
  tools/call: deny
  "a/*": allow
  "?/x": deny
  "z/*": deny
  "?/y": allow
`)
	read := Decision{Action: Deny, Rule: "methods.resources/read", Reason: "Use the tools."}
	for method, want := range map[string]Decision{
		"resources/read":             read,
		"\tResources/READ\n":         read,
		"\uFEFFreſources/read\u00a0": read,
		"resources/re\u200bad":       read,
		"logging/set\u200bLevel":     {Action: Deny, Rule: "methods.logging/setLevel"},
		"\u200bresources/read":       read,
		"resources/subscribe":        {Action: Deny, Rule: "methods.resources/*"},
		"resources/list":             {Action: Allow, Rule: "methods.resources/list"},
		"resources/templates/list":   {Action: Allow, Rule: "methods.resources/templates/*"},
		"logging/setlevel":           {Action: Deny, Rule: "methods.logging/setLevel"},
		"tools/call":                 {Action: Deny, Rule: "methods.tools/call"},
		"a/x":                        {Action: Deny, Rule: "methods.?/x"},
		"z/y":                        {Action: Deny, Rule: "methods.z/*"},
		"prompts/get":                {Action: Allow},
	} {
		assert.Equal(t, want, p.DecideMethod(method), "%q", method)
	}
}

// Names that only an invisible character or an inner space tells apart are different entries, and may be stored so.
func TestFoldingAMethodAllowsNothingMore(t *testing.T) {
	p := mustParse(t, `methods: {"*": deny, ping: allow, "pi ng": deny, "\u200b": deny, "resources/read\u200b": allow}`)
	for method, want := range map[string]Action{
		"ping": Allow, "pi ng": Deny, "pi\u200bng": Deny, "resources/read": Deny, "resources/read\u200b": Deny,
	} {
		assert.Equal(t, want, p.DecideMethod(method).Action, "%q", method)
	}
}

func TestMethodsAndToolsStayApart(t *testing.T) {
	for _, p := range []*Policy{{}, mustParse(t, "methods:"), mustParse(t, `{default: deny, hide: "*", tools: {"*": deny}}`)} {
		assert.Equal(t, Allow, p.DecideMethod("resources/read").Action)
	}
	assert.Equal(t, Deny, decide(mustParse(t, "methods: {tools/call: allow}"), "bot", "anything").Action)
}

func TestMethodErrors(t *testing.T) {
	for src, want := range map[string]string{
		"methods: [ping]":                                "methods: expected a map from methods to actions",
		"methods: {ping: denny}":                         `methods.ping: unknown action "denny"; did you mean "deny"?`,
		"methods: {ping: rate_limit}":                    `methods.ping: unknown action "rate_limit"`,
		"methods: {ping: {}}":                            "methods.ping: the method needs an action",
		"methods: {ping: {reason: why}}":                 "methods.ping: the method needs an action",
		"methods: {ping: [deny]}":                        "methods.ping: expected a map",
		"methods: {ping: {action: deny, agents: [bot]}}": `methods.ping.agents: unknown key "agents"`,
		"methods: {ping: allow, PING: deny}":             `methods.PING: this repeats "ping"`,
		`methods: {" ": deny}`:                           "the name is empty",
		"methods: {“ping”: deny}":                        "the name holds",
	} {
		_, err := Parse([]byte(src))
		var errs syntax.Errors
		require.ErrorAs(t, err, &errs, src)
		assert.Len(t, errs, 1, src)
		assert.ErrorContains(t, err, want, src)
	}
}
