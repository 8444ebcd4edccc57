package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/internal/wire"
)

func combined(t *testing.T, server, own, org string) Combined {
	return Combined{Server: server, Own: mustParse(t, own), Org: mustParse(t, org).ForOrganization()}
}

var (
	aRead     = Tool{Name: "list_vms", Category: "read", Severity: "low"}
	aDeletion = Tool{Name: "delete_vm", Category: "destructive", Severity: "critical"}
)

func TestTheStricterPolicyDecides(t *testing.T) {
	const production = `categories: {destructive: [{servers: ["prod-*"], action: deny}, {agents: [sre], action: allow}, require_approval]}`
	for _, c := range []struct {
		server, own, org string
		tool             Tool
		want             string
	}{
		{"prod-db", "default: allow", production, aDeletion, "deny org.categories.destructive[0]"},
		{"lab", "default: allow", production, aDeletion, "require_approval org.categories.destructive[2]"},
		{"lab", "default: allow", production, aRead, "allow default"},
		{"lab", "default: deny", "default: allow", aRead, "deny default"},
		{"lab", "tools: {}", "tools: {list_vms: {rate_limit: 1/day}}", aRead, "deny default"},
		{"lab", "default: require_approval", production, aDeletion, "require_approval default"},
		{"lab", "default: deny", "hide: [list_*]", aRead, "hide org.hide"},
		{"lab", "default: allow", `tools: {"*": {when: server.name == "lab", action: deny}}`, aRead, "deny org.tools.*"},
		{"lab", "default: allow", "methods: {tools/call: deny}", aRead, "deny org.methods.tools/call"},
		{"lab", "default: allow", "arguments: {vmid: {maximum: 1}}", aRead, "deny org.arguments"},

		{"lab", "default: allow", production, Tool{Name: "list_vms", Category: "read", Changed: true}, "require_approval org.categories.destructive[2]"},
		{"lab", "default: allow", "categories: {unknown: allow, write: deny}", Tool{Name: "new"}, "deny org.categories.write"},
		{"lab", "default: allow", "default: deny\ncategories: {read: allow, unknown: allow}", Tool{Name: "new"}, "deny org.default"},
		{"lab", "default: allow", "categories: {read: allow}", Tool{Name: "new"}, "allow default"},

		{"lab", "mode: shadow\ndefault: deny", production, aDeletion, "require_approval org.categories.destructive[2]"},
		{"lab", "default: require_approval", "mode: shadow\ndefault: deny", aRead, "require_approval default"},
		{"lab", "default: allow", "mode: shadow\ndefault: deny", aRead, "shadow deny org.default"},
		{"lab", "mode: shadow\ndefault: require_approval", "mode: shadow\ndefault: deny", aRead, "shadow deny org.default"},
	} {
		d := combined(t, c.server, c.own, c.org).Decide(Call{Agent: "bot", Tool: c.tool, Arguments: jsontext.Value(`{"vmid":2}`)})
		assert.Equal(t, c.want, map[bool]string{true: "shadow "}[d.Shadow]+d.Action.String()+" "+d.Rule, "%s\n%s", c.own, c.org)
	}
}

func TestAnApprovalUnderBothPolicies(t *testing.T) {
	d := combined(t, "lab", "default: allow", "default: require_approval").Decide(Call{Tool: aRead})
	assert.Equal(t, "The organisation's policy requires approval by default.", d.Reason)
	assert.Equal(t, []any{Allow, "org.default"}, []any{d.Approved().Action, d.Approved().Rule})

	d = combined(t, "lab", "default: require_approval", `tools: {"*": {action: require_approval, approval: {expires: 1m}}}`).Decide(Call{Tool: aRead})
	assert.Equal(t, time.Minute, d.Approval.Expires, "the shorter holds")

	d = combined(t, "lab", "default: require_approval\nrate_limit: 1/day", "mode: shadow\ndefault: deny").Decide(Call{Tool: aRead}).Approved()
	assert.Equal(t, []any{Deny, true, "org.default"}, []any{d.Action, d.Shadow, d.Rule})
	assert.Len(t, d.Charged(), 1)
}

func TestAnOrganisationsLimitIsOneCountOverAllThatItsRuleMatches(t *testing.T) {
	policies := combined(t, "lab", `tools: {"*": {action: allow, rate_limit: 5/day}}`, `
tools: {"*_vm*": {rate_limit: 5/day per organization}}
categories: {read: {rate_limit: 5/day per organization}, destructive: {rate_limit: 5/day per server}}`)
	read, deletion := policies.Decide(Call{Tool: aRead}).Limits, policies.Decide(Call{Tool: aDeletion}).Limits
	require.Len(t, read, 3)
	require.Len(t, deletion, 3)
	assert.NotEqual(t, read[0].Counter, deletion[0].Counter, "a server's glob counts each tool")
	assert.Equal(t, read[1], deletion[1])
	assert.NotEqual(t, read[1].Counter, read[2].Counter)
	assert.Equal(t, []Split{{Server: true, Agent: true, Session: true}, {}, {Server: true}},
		[]Split{deletion[0].SplitBy(), deletion[1].SplitBy(), deletion[2].SplitBy()})
	assert.Equal(t, "org.categories.destructive", deletion[2].Rule)
}

func TestReadsAndMethodsFaceBothPolicies(t *testing.T) {
	policies := combined(t, "lab", "mode: shadow\nmethods: {resources/read: deny}", `{resources: {"file:///etc/*": deny}, methods: {"roots/*": deny}}`)
	d := policies.DecideRead(wire.MethodResourcesRead, Call{Tool: Tool{Name: "file:///etc/passwd"}})
	assert.Equal(t, []any{Deny, false}, []any{d.Action, d.Shadow})
	assert.Equal(t, "org.methods.roots/*", policies.DecideServerRequest(wire.MethodRootsList).Rule)
}

func TestTemplatesCompileAndNeedACurrentWorker(t *testing.T) {
	for _, template := range Templates {
		assert.Equal(t, CurrentLevel, mustParse(t, template.Source).ForOrganization().Level(), template.Name)
	}
	for _, text := range []string{
		"tools: {a: {servers: b, action: deny}}", "rate_limit: 1/s per organization", `tools: {a: {when: server.name == "b", action: deny}}`,
		"tools: {a: {people: a@b, action: deny}}", "tools: {a: {groups: b, action: deny}}", "rate_limit: 1/s per person", "rate_limit: {max: 1, window: 1, per: person}",
		`tools: {a: {when: person.email == "", action: deny}}`, "rate_limit: {max: 1, window: 1, per: agent, cost: size(person.groups)}",
	} {
		assert.Equal(t, CurrentLevel, mustParse(t, text).Level(), text)
	}
}

func anyPolicyText(t *rapid.T, label string) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	section := func(keys ...string) string {
		var entries []string
		for _, key := range keys {
			var rules []string
			for range rapid.IntRange(0, 2).Draw(t, label) {
				rules = append(rules, "{"+pick("", "agents: bot, ", "servers: lab, ", `servers: ["prod-*"], `, "when: args.n > 1, ")+
					pick("", "", "people: Dev1@example.com, ", `people: "*", `, "groups: [sre], ", `people: "*@example.com", groups: "s*", `)+
					pick("action: allow", "action: deny", "action: require_approval", "rate_limit: 2/day", "rate_limit: 2/day per person", "action: allow, rate_limit: 3/day per server")+"}")
			}
			if rules != nil {
				entries = append(entries, fmt.Sprintf("%q: [%s]", key, strings.Join(rules, ", ")))
			}
		}
		return "{" + strings.Join(entries, ", ") + "}\n"
	}
	return pick("", "default: allow\n", "default: deny\n", "default: require_approval\n", "default: recommended\n") +
		pick("", "", "mode: shadow\n") + pick("", "", "on_change: block\n", "hide: [delete_*]\n") + pick("", "rate_limit: 9/day\n") +
		"tools: " + section("list_vms", "*_vm*") + "categories: " + section("read", "destructive", "unknown")
}

func TestAddingAnOrganisationPolicyNeverLetsMoreThrough(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		both := combined(t, rapid.SampledFrom([]string{"lab", "prod-db"}).Draw(r, "server"), anyPolicyText(r, "own"), anyPolicyText(r, "org"))
		call := Call{
			Agent:     rapid.SampledFrom([]string{"bot", "other"}).Draw(r, "agent"),
			Person:    rapid.SampledFrom([]Person{{}, {Email: "dev1@example.com"}, {"dev2@example.com", []string{"sre"}}, {"dev3@example.org", []string{"sales"}}}).Draw(r, "person"),
			Tool:      rapid.SampledFrom([]Tool{aRead, aDeletion, {Name: "new", Changed: true}, {Name: "odd", Category: "unknown"}}).Draw(r, "tool"),
			Arguments: jsontext.Value(rapid.SampledFrom([]string{`{}`, `{"n":1}`, `{"n":2}`}).Draw(r, "arguments")),
			Server:    both.Server,
		}
		d := both.Decide(call)
		for _, alone := range []Decision{both.Own.Decide(call), both.Org.Decide(call)} {
			require.GreaterOrEqual(r, d.enforced().Strictness(), alone.enforced().Strictness())
			for _, limit := range alone.Limits {
				if forwarded := d.Approved(); forwarded.enforced() == Allow && !limit.Shadow {
					require.Contains(r, forwarded.Charged(), limit)
				}
			}
		}
		require.LessOrEqual(r, both.Reach(call.Tool).Action.Strictness(), d.enforced().Strictness(), "a tool's table never shows less than can happen")
		require.Equal(r, d, both.Explain(call).Decision)
		possible := both.PossibleLimits(call)
		for _, limit := range d.Limits {
			require.True(r, slices.ContainsFunc(possible, func(l Limit) bool { return l.Counter == limit.Counter && l.OfOrg == limit.OfOrg }))
		}
	})
}
