package edit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

const starter = "# Nothing yet.\nversion: 1\ntools: {}\n"

const commented = `# Head.
tools:
    # About a.
    a: # Why a.
        # Inner.
        action: deny # Firm.

    # About b.
    b: allow   # Why b.

# Foot.
default: allow
`

// edits delete the rule when rule is empty.
var edits = []struct{ name, src, tool, rule, want string }{
	{
		"replace", commented, "b", `{"rate_limit": "1/s"}`,
		strings.Replace(commented, "b: allow   # Why b.", "b: # Why b.\n      rate_limit: 1/s", 1),
	},
	{
		"replace keeps inner comments", commented, "a", `"allow"`,
		strings.Replace(commented, "a: # Why a.\n        # Inner.\n        action: deny # Firm.", "# Inner.\n    # Firm.\n    a: allow # Why a.", 1),
	},
	{"add", commented, "*_vm", `["deny"]`, strings.Replace(commented, "# Why b.\n", "# Why b.\n    \"*_vm\":\n      - deny\n", 1)},
	{"delete", commented, "b", "", strings.Replace(commented, "    b: allow   # Why b.\n", "", 1)},
	{"delete the only rule", "tools:\n  a: deny\nhide: [x]", "a", "", "tools:\nhide: [x]\n"},
	{"starter", starter, "a", `"allow"`, strings.Replace(starter, "tools: {}", "tools:\n  a: allow", 1)},
	{"null tools", "tools: # None.\n  # b: deny\nversion: 1\n", "a", `"deny"`, "tools: # None.\n  a: deny\n  # b: deny\nversion: 1\n"},
	{"missing tools", "---\ndefault: allow # Open.\n...\n", "a", `"deny"`, "---\ndefault: allow # Open.\ntools:\n  a: deny\n...\n"},
	{"only a comment", "# Soon.", "a", `"deny"`, "# Soon.\ntools:\n  a: deny\n"},
	{"JSON", `{"tools": {"b": "allow"}}`, "a", `"deny"`, "tools:\n  b: allow\n  a: deny\n"},
	{"empty JSON", `{}`, "a", `"deny"`, "tools:\n  a: deny\n"},
	{"CRLF", "\ufefftools:\r\n  a: allow\r\n", "a", `"deny"`, "tools:\n  a: deny\n"},
	{"block text", "tools:\n  a:\n    action: deny\n    reason: |\n      # Text.\n  b: deny\n", "a", `"allow"`, "tools:\n  a: allow\n  b: deny\n"},
	{"list in its key's column", "tools:\n  a:\n  - deny\n  b: deny\n", "a", "", "tools:\n  b: deny\n"},
	{"mends a faulty rule", "tools:\n  a: dney\n", "a", `"deny"`, "tools:\n  a: deny\n"},
	{"awkward name", "tools:\n  b: deny\n", "x: #\n\"é", `"deny"`, "tools:\n  b: deny\n  \"x: #\\n\\\"é\": deny\n"},

	{"flow replace", "tools: {é: allow,\tb: deny} # All.\n", "b", `{"action": "allow"}`, "tools: {é: allow,\tb: {action: allow}} # All.\n"},
	{"flow add", "tools: {\n  a: deny, # Why.\n }\n", "b", `"deny"`, "tools: {\n  a: deny, b: deny, # Why.\n }\n"},
	{"flow delete first", "tools: {a: deny, b: deny}\n", "a", "", "tools: {b: deny}\n"},
	{"flow delete last", "tools: {a: deny, b: [deny]}\n", "b", "", "tools: {a: deny}\n"},
	{"flow delete only", "tools: {a: deny}\n", "a", "", "tools: {}\n"},
	{"flow delete after a comment", "tools: {a: deny, # Why.\n  b: deny}\n", "b", "", "tools: {a: deny # Why.\n  }\n"},
	{"flow delete before a tab", "tools: {\na: deny,\tb: deny}\n", "a", "", "tools: {\nb: deny}\n"},
	{"flow root", "{default: allow} # All.\n", "a", `"deny"`, "{default: allow, tools: {a: deny}} # All.\n"},
	{"empty flow root", "{} # All.\n", "a", `"deny"`, "{tools: {a: deny}} # All.\n"},

	{"replace an alias", "tools:\n  a: &r deny\n  b: *r\n", "b", `"allow"`, "tools:\n  a: &r deny\n  b: allow\n"},
	{
		"replace an anchor", "tools:\n  a: &r\n    action: deny\n  b: *r # Same.\n  c: *r\n", "a", `"allow"`,
		"tools:\n  a: allow\n  b: &r {action: deny} # Same.\n  c: *r\n",
	},
	{
		"delete a merged anchor", "tools:\n  a: &r {action: deny}\n  b:\n    <<: *r\n    reason: x\n", "a", "",
		"tools:\n  b:\n    <<: &r {action: deny}\n    reason: x\n",
	},
	{"delete an anchor that shadows another", "tools:\n  a: &r allow\n  b: &r deny\n  c: *r\n", "b", "", "tools:\n  a: &r allow\n  c: &r deny\n"},
	{"delete an inner anchor", "tools:\n  a: {rate_limit: &l 1/s}\nrate_limit: [*l]\n", "a", "", "tools:\nrate_limit: [&l 1/s]\n"},
	{"override a merged rule", "tools:\n  <<: {a: allow}\n", "a", `"deny"`, "tools:\n  <<: {a: allow}\n  a: deny\n"},
}

func TestEdit(t *testing.T) {
	for _, c := range edits {
		t.Run(c.name, func(t *testing.T) {
			got, err := DeleteRule([]byte(c.src), c.tool)
			if c.rule != "" {
				got, err = SetRule([]byte(c.src), c.tool, []byte(c.rule))
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, string(got))
		})
	}
}

func TestSetRuleErrors(t *testing.T) {
	for rule, want := range map[string]string{
		`{"rate_limit": {"max": -1, "window": 1}}`: "line 1, column 24: tools.a.rate_limit.max: ",
		`["allow", {"acton": "deny"}]`:             `tools.a[1].acton: unknown key "acton"; did you mean "action"?`,
		`{"action": "deny", "action": "allow"}`:    "tools.a.action: repeated key",
		`null`:                                     "tools.a: the rule is empty",
		`{"action": `:                              "not valid JSON",
		`"deny" "allow"`:                           "not valid JSON",
		`deny`:                                     "not valid JSON",
		``:                                         "not valid JSON",
	} {
		_, err := SetRule([]byte(starter), "a", []byte(rule))
		require.ErrorAs(t, err, new(syntax.Errors), rule)
		assert.ErrorContains(t, err, want, rule)
	}
	for tool, want := range map[string]string{"": "empty", "\xff": "UTF-8", "a\x00": "NUL", strings.Repeat("x", 1025): "longer"} {
		_, err := SetRule([]byte(starter), tool, []byte(`"deny"`))
		assert.ErrorContains(t, err, want)
	}
	for src, want := range map[string]string{
		"default: maybe": "unknown action", "tools: [a]": "expected a map", `"text"`: "expected a map",
		"#" + strings.Repeat("x", syntax.MaxSize-1): "larger than 1 MiB",
	} {
		_, err := SetRule([]byte(src), "a", []byte(`"deny"`))
		assert.ErrorContains(t, err, want)
	}
}

func TestDeleteRuleWithoutARule(t *testing.T) {
	for _, src := range []string{"", starter, "hide: [a]", "tools:", `tools: {A: deny, "a*": deny}`} {
		_, err := DeleteRule([]byte(src), "a")
		assert.ErrorIs(t, err, ErrNoRule, src)
	}
}

func TestEditThatWouldChangeSomethingElseIsRefused(t *testing.T) {
	// Without its own entry, a would fall to the merged allow.
	_, err := DeleteRule([]byte("tools:\n  <<: {a: allow}\n  a: deny\n"), "a")
	assert.ErrorContains(t, err, "tools.a: this entry cannot be changed by itself")
}

func TestManyEditsAtOnce(t *testing.T) {
	rules := map[string][]byte{"a": nil, "b": []byte(`"deny"`), "d": nil, "e": []byte(`"deny"`), "f": []byte(`"deny"`), "absent": nil}
	hide := map[string]bool{"x": false, "y": true, "z": true}
	for _, c := range []struct {
		src   string
		edits Edits
		want  string
	}{
		{"tools:\n  a: &r allow\n  b: *r # B.\n  c: *r\n  d: *r\n", Edits{Rules: rules}, "tools:\n  b: deny # B.\n  c: &r allow\n  e: deny\n  f: deny\n"},
		{"tools: {a: allow, b: allow, c: allow, d: allow}\n", Edits{Rules: rules}, "tools: {b: deny, c: allow, e: deny, f: deny}\n"},
		{"tools: {c: allow, a: allow, d: allow}\n", Edits{Rules: map[string][]byte{"a": nil, "d": nil}}, "tools: {c: allow}\n"},
		{"hide:\n  # Old.\n  - y # Why.\n  - x\ndefault: allow\n", Edits{Hide: hide}, "hide:\n  # Old.\n  - y # Why.\n  - z\ndefault: allow\n"},
		{"hide: [x, w] # Why.\n", Edits{Hide: hide}, "hide: [w, \"y\", z] # Why.\n"},
		{"hide:\n- x\n", Edits{Hide: map[string]bool{"x": false}}, "hide: []\n"},
		{"version: 1 # One.\n\n# Rules.\ntools: {}\n", Edits{Mode: "shadow"}, "version: 1 # One.\nmode: shadow\n\n# Rules.\ntools: {}\n"},
		{"mode: Shadow # Trial.\n", Edits{Mode: "enforce"}, "mode: enforce # Trial.\n"},
		{commented, Edits{Mode: "enforce", Hide: map[string]bool{"a": false}}, commented},
	} {
		got, err := Apply([]byte(c.src), c.edits)
		require.NoError(t, err, c.src)
		assert.Equal(t, c.want, string(got))
	}
	_, err := Apply([]byte("hide: [ab, a*]"), Edits{Hide: map[string]bool{"ab": false}})
	assert.ErrorContains(t, err, `"ab" stays hidden by "a*"`)
	_, err = Apply([]byte("{}"), Edits{Mode: "off"})
	assert.ErrorContains(t, err, "unknown mode")
}

// FuzzEdit checks that a rule which is added to any layout can be taken out again, and that nothing else has changed.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add([]byte(c.src))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		const added = "added by the test"
		before, err := policy.Parse(src)
		if err != nil || before.Exact[added] != nil {
			return
		}
		if edited, err := SetRule(src, added, []byte(`"deny"`)); err == nil {
			restored, err := DeleteRule(edited, added)
			require.NoError(t, err)
			after, err := policy.Parse(restored)
			require.NoError(t, err)
			// Compiled expressions cannot be compared. The rules hold their text.
			before.Conditions, before.Costs, after.Conditions, after.Costs = nil, nil, nil, nil
			require.Equal(t, before, after, "%s", restored)
		}
	})
}
