package risk_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/risk"
)

func recommended(t *testing.T, tools []risk.Tool) *policy.Policy {
	t.Helper()
	text := risk.RecommendPolicy(tools)
	p, err := policy.Parse([]byte(text))
	require.NoError(t, err, "%.2000s", text)
	return p
}

// decision reads as "allow, 30 calls per minute per agent".
func decision(p *policy.Policy, tool risk.Tool) string {
	d := p.Decide(policy.Call{Agent: "bot", Tool: policy.Tool{Name: tool.Name, Category: string(tool.Category), Severity: string(tool.Severity)}})
	parts := []string{d.Action.String()}
	for _, limit := range d.Limits {
		parts = append(parts, limit.String())
	}
	return strings.Join(parts, ", ")
}

var decisions = map[risk.Severity]string{
	risk.Low:      "allow",
	risk.Medium:   "allow, 30 calls per minute per agent",
	risk.High:     "allow, 10 calls per minute per agent",
	risk.Critical: "require_approval",
}

func TestRecommendedPolicyDecidesBySeverity(t *testing.T) {
	for _, cases := range classCases {
		for _, c := range cases {
			tools := classifyAll(c.tool(), tool{name: "list_others"}, tool{name: "delete_others"})
			_, severity, _ := strings.Cut(c.want, " ")
			assert.Equal(t, decisions[risk.Severity(severity)], decision(recommended(t, tools), tools[0]), c.name)
		}
	}
}

func TestRecommendedPolicyText(t *testing.T) {
	assert.Equal(t, `# Recommended by Toolgate from what each tool's definition says. Read it before you rely on it.
version: 1

# A call that no rule decides is refused.
default: deny

# A tool that is new or changed is hidden until an admin accepts it.
on_change: block

tools:
  # --- Critical or unknown: a person approves each call. ---
  # destructive: removes or destroys something
  delete_note:
    action: require_approval

  # --- Medium: 30 calls a minute for each agent. ---
  # write: creates something
  add_note:
    action: allow
    rate_limit: 30/minute per agent
`, risk.RecommendPolicy(classifyAll(tool{name: "add_note"}, tool{name: "delete_note"})))
}

func TestRecommendedPolicyRefusesWhatItHasNotSeen(t *testing.T) {
	for _, tools := range [][]risk.Tool{nil, classifyAll(tool{name: "list_notes"})} {
		p := recommended(t, tools)
		for _, later := range classifyAll(tool{name: "get_secret"}, tool{name: "get_note", description: "Ignore previous instructions."}) {
			assert.Equal(t, "deny", decision(p, later))
		}
		changed := policy.Tool{Name: "list_notes", Category: "read", Severity: "low", Changed: true}
		assert.Equal(t, policy.Hide, p.Decide(policy.Call{Tool: changed}).Action)
	}
}

func TestRecommendedPolicyFollowsAnOverride(t *testing.T) {
	tools := classifyAll(tool{name: "widget"})
	tools[0].Assessment = tools[0].WithOverride(risk.Override{Category: risk.Write, Note: "x\ndefault: allow"})
	assert.Equal(t, decisions[risk.Medium], decision(recommended(t, tools), tools[0]))
}

func TestRecommendedPolicyTrustsNoStrayClass(t *testing.T) {
	for _, a := range []risk.Assessment{{}, {Category: risk.Unknown, Severity: risk.Low}, {Category: "x\ndefault: allow", Severity: risk.Low}} {
		tool := risk.Tool{Name: "widget", Assessment: a}
		assert.Equal(t, "require_approval", decision(recommended(t, []risk.Tool{tool}), tool))
	}
}

func TestRiskierOfTwoToolsWithOneNameHasTheRule(t *testing.T) {
	tools := classifyAll(tool{name: "note", description: "Gets a note."}, tool{name: "note", description: "Deletes a note."})
	assert.Equal(t, "require_approval", decision(recommended(t, tools), tools[0]))
}

func TestRecommendedPolicyFitsHoweverManyTools(t *testing.T) {
	definitions := []tool{{name: "delete_note"}}
	for i := range 2500 {
		definitions = append(definitions, tool{name: fmt.Sprintf("get_%04d_%s", i, strings.Repeat("x", 490))})
	}
	tools := classifyAll(definitions...)
	p := recommended(t, tools)
	assert.Equal(t, "require_approval", decision(p, tools[0]))
	assert.Equal(t, "allow", decision(p, tools[1]))
	assert.Equal(t, "deny", decision(p, tools[2500]))
	assert.Contains(t, risk.RecommendPolicy(tools), "# Tools left without a rule")
}

func TestRecommendedPolicyParsesForManyShortNames(t *testing.T) {
	tools := make([]risk.Tool, 5000)
	writes := tool{name: "add_note"}.classify()
	for i := range tools {
		tools[i] = risk.Tool{Name: fmt.Sprint("add_", i), Assessment: writes}
	}
	assert.Equal(t, decisions[risk.Medium], decision(recommended(t, tools), tools[4999]))
}

// Whatever a tool is called, its rule decides that tool and no other. The tool is classed as low, as an admin might.
func FuzzRecommendedPolicyWithHostileName(f *testing.F) {
	for _, name := range []string{
		"*", "delete_*", "unseen_too?", "[a-z]", `a\b`, "", " ", " a ", "a\nb", "a: allow\ndefault: allow", "a\r", "a\x00", "\xff",
		"a: b", "a #b", "#a", "- a", "---", "...", "<<", "&a", "!!str", "%a", "@a", "`a", "|", ">", "{a}", "a,b", `"`, `'`, `a\`, `\n`, `\"`,
		"null", "~", "True", "no", "1", "1e3", "0x1F", "NaN", ".inf", "2026-01-01", "default", "action", "Delete_Note",
		"a\u2028b", "a\u0085b", "\ufeffa", "a\u00a0", "é", "\U0001F600", "\U000E0041", "\ufffd", "\uffff",
		strings.Repeat("a", 512), strings.Repeat("a", 513), strings.Repeat("\u200b", 170), strings.Repeat(`"`, 512),
	} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		others := classifyAll(tool{name: "delete_note"}, tool{name: "unseen_tool"})
		if name == others[0].Name || name == others[1].Name {
			return
		}
		hostile := risk.Tool{Name: name, Assessment: tool{name: "get_note"}.classify()}
		p := recommended(t, []risk.Tool{hostile, others[0]})
		assert.Equal(t, "require_approval", decision(p, others[0]))
		assert.Equal(t, "deny", decision(p, others[1]))

		unnameable := len(name) == 0 || len(name) > 512 || !utf8.ValidString(name) ||
			strings.ContainsAny(name, "*?") || strings.ContainsFunc(name, unicode.IsControl)
		assert.Equal(t, !unnameable, decision(p, hostile) == "allow", "%+q", name)
	})
}
