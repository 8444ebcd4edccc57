package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var noon = time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)

func carrying(age time.Duration, labels ...string) History {
	history := History{Labels: map[string]LabelSource{}}
	for _, label := range labels {
		history.Labels[label] = LabelSource{Label: label, Server: "tracker", Tool: "get_" + label, Time: noon.Add(-age)}
	}
	return history
}

func TestLabelsOfATool(t *testing.T) {
	p := mustParse(t, `labels:
  "*": [-private]
  "get_*": [private, Cached]
  "*_url": [-cached, outbound]
  get_time: [-private, -untrusted]
  resources/read: secret`)
	for want, tool := range map[string]Tool{
		"":                                  {Name: "list", Proposed: ProposedLabels{Private: true}},
		"cached private":                    {Name: "get_file"},
		"cached outbound private":           {Name: "get_url"},
		"cached":                            {Name: "get_time", Proposed: ProposedLabels{Untrusted: true}},
		"cached outbound private untrusted": {Name: "get_time", Changed: true},
		"secret untrusted":                  ReadAsTool("resources/read"),
	} {
		assert.Equal(t, want, strings.Join(p.LabelsOf(tool), " "), tool.Name)
	}
}

func TestFlows(t *testing.T) {
	own := mustParse(t, `default: allow
tools: {post_secret: deny, post_slowly: {action: require_approval, approval: {expires: 1h}}}
labels: {"post*": [outbound]}
flows:
  - {after: [untrusted, private], calls: [outbound], action: require_approval, approval: {expires: 5m}}
  - {after: [untrusted], calls: [outbound, financial], match: traced, action: deny, within: 10m, reason: Not there.}
  - {unless: [backed_up, checked], calls: [destructive], agents: [ops], action: deny}
  - {after: [private], calls: [outbound], when: "args.size > 5", agents: [picky], action: deny}`)
	org := mustParse(t, `flows: [{after: [secret], calls: [outbound, private], servers: [wiki], action: require_approval}]
tools: {"*": {when: "'outbound' in tool.labels && agent.name == 'inner'", action: deny}}`).ForOrganization()
	rules, post := Combined{Server: "wiki", Own: own, Org: org}, Tool{Name: "post", Category: "write"}
	both, traced, backedUp := carrying(time.Hour, Untrusted, Private), carrying(time.Minute, Untrusted, Private), History{}
	traced.Traced = noon.Add(-10 * time.Minute)
	backedUp.Succeeded = map[string]time.Time{"backed_up": noon, "checked": noon}
	drop := Tool{Name: "drop", Category: "destructive"}

	for name, c := range map[string]struct {
		call Call
		want string
	}{
		"nothing read":           {Call{Tool: post}, "allow default"},
		"one of two":             {Call{Tool: post, History: carrying(0, Untrusted)}, "allow default"},
		"both":                   {Call{Tool: post, History: both}, "require_approval flows[0]"},
		"too long ago":           {Call{Tool: post, History: carrying(time.Hour+1, Untrusted, Private)}, "allow default"},
		"another tool":           {Call{Tool: Tool{Name: "get", Category: "read"}, History: traced}, "allow default"},
		"the strictest":          {Call{Tool: post, History: traced}, "deny flows[1]"},
		"a category":             {Call{Tool: Tool{Name: "pay", Category: "financial"}, History: traced}, "deny flows[1]"},
		"no class":               {Call{Agent: "ops", Tool: Tool{Name: "odd"}}, "deny flows[2]"},
		"never loosens":          {Call{Tool: Tool{Name: "post_secret"}, History: both}, "deny tools.post_secret"},
		"a tie":                  {Call{Tool: Tool{Name: "post_slowly", Category: "write"}, History: both}, "require_approval tools.post_slowly"},
		"unless":                 {Call{Agent: "ops", Tool: drop, History: backedUp}, "allow default"},
		"unless, half":           {Call{Agent: "ops", Tool: drop, History: History{Succeeded: map[string]time.Time{"checked": noon}}}, "deny flows[2]"},
		"unless, only forwarded": {Call{Agent: "ops", Tool: drop, History: carrying(0, "backed_up", "checked")}, "deny flows[2]"},
		"another agent":          {Call{Tool: drop}, "allow default"},
		"a failed condition":     {Call{Agent: "picky", Tool: post, History: carrying(0, Private)}, "deny flows[3]"},
		"the organisation's":     {Call{Tool: post, History: carrying(0, "secret")}, "require_approval org.flows[0]"},
		"tool.labels":            {Call{Agent: "inner", Tool: post}, "deny org.tools.*"},
	} {
		c.call.Now = noon
		d := rules.Decide(c.call)
		assert.Equal(t, c.want, d.Action.String()+" "+d.Rule, name)
	}

	held := rules.Decide(Call{Tool: Tool{Name: "post_slowly", Category: "write"}, History: carrying(0, Untrusted, Private, "secret"), Now: noon})
	assert.Len(t, held.Because, 3, "an approver sees the chain, whichever rule is named")
	assert.Equal(t, 5*time.Minute, held.Approval.Expires)
	assert.Equal(t, "Earlier you called get_untrusted on tracker (untrusted) and get_private on tracker (private). This rule does not affect tools that are not outbound.",
		rules.Decide(Call{Tool: post, History: both, Now: noon}).Advice)
	assert.Equal(t, "org.flows[0]", rules.DecideRead("prompts/get", Call{Tool: Tool{Name: "p"}, History: carrying(0, "secret"), Now: noon}).Rule)

	assert.True(t, rules.Needs("", Call{Tool: Tool{Name: "get", Category: "read"}}).None())
	assert.Equal(t, HistoryNeeds{Labels: []string{Private, "secret", Untrusted}, Traced: true}, rules.Needs("", Call{Tool: post}))
	assert.Equal(t, []string{"backed_up", "checked"}, rules.Needs("", Call{Agent: "ops", Tool: drop}).Succeeded)
}

func TestMistakesInFlowsAndLabels(t *testing.T) {
	const rest = ", calls: [outbound], action: deny}]"
	for src, want := range map[string]string{
		"flows: [{after: [a], calls: [b], action: allow}]": `unknown action of a flow "allow"`,
		"flows: [{after: [a], action: deny}]":              `such as "calls: [outbound]"`,
		"flows: [{after: [a], calls: [b]}]":                `needs "action: require_approval"`,
		"flows: [{match: any" + rest:                       `needs "after" or "unless"`,
		"flows: [{after: []" + rest:                        "no label is named",
		"flows: [{after: [write]" + rest:                   "is a category",
		"flows: [{after: a b" + rest:                       "write several as [a, b]",
		"flows: [{after: [-a]" + rest:                      "is not a label",
		"flows: [{after: [a], within: 8d" + rest:           "from 1s to 7d",
		"flows: [{after: [a], match: trace" + rest:         `did you mean "traced"?`,
		"flows: [{after: [a], approval: {hold: 1s}" + rest: `need "action: require_approval"`,
		"flows: {after: [a]}":                              "expected a list of flows",
		"labels: [a]":                                      "expected a map from tool names to labels",
		"labels: {x: [a, -a]}":                             "both added and taken away",
	} {
		_, err := Parse([]byte("\n" + src))
		require.ErrorContains(t, err, want, src)
		assert.ErrorContains(t, err, "line 2", src)
	}
	_, err := LoadOrganization([]byte("labels: {x: [a]}"))
	assert.ErrorContains(t, err, "labels belong in the policy of the server")
}
