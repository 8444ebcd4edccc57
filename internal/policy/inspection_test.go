package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/inspect"
	"github.com/toolgate/toolgate/internal/policy/expr"
)

const ticketPattern = `{name: ticket, pattern: 'T-\d{6}'}`

func bothPolicies(t *testing.T, own, org string) Combined {
	t.Helper()
	first, err := Parse([]byte("default: allow\n" + own))
	require.NoError(t, err)
	second, err := Parse([]byte(org + "\nversion: 1"))
	require.NoError(t, err)
	return Combined{Server: "desk", Own: first, Org: second.ForOrganization()}
}

func inspecting(rules ...string) string { return "inspect: [{" + strings.Join(rules, "}, {") + "}]" }

func TestInspectionOfResults(t *testing.T) {
	const (
		message              = `{"a": "T-123456 for dev@example.com", "b": 1.0}`
		noEmail, noTicket    = `{"a": "T-123456 for [redacted:email]", "b": 1.0}`, `{"a": "[redacted:ticket] for dev@example.com", "b": 1.0}`
		redact, deny, shadow = "in: results, find: email, action: redact", "in: results, find: [" + ticketPattern + "], action: deny", "mode: shadow\n"
	)
	for _, c := range []struct{ own, org, message, verdict string }{
		{"", "", message, "  false []"},
		{inspecting(redact), "", noEmail, "redact inspect[0] false [{email 1}]"},
		{inspecting(redact, redact), inspecting(redact), noEmail, "redact inspect[0] false [{email 1}]"},
		{inspecting("in: results, find: [email, card], action: flag"), "", message, "flag inspect[0] false [{email 1}]"},
		{inspecting("in: results, find: email, action: flag"), inspecting("in: results, find: " + ticketPattern + ", action: redact"), noTicket, "redact org.inspect[0] false [{email 1} {ticket 1}]"},
		{inspecting(redact), inspecting(deny), noEmail, "deny org.inspect[0] false [{email 1} {ticket 1}]"},
		{shadow + inspecting(redact), "", message, "redact inspect[0] true [{email 1}]"},
		{shadow + inspecting(deny), inspecting(redact), noEmail, "redact org.inspect[0] false [{email 1} {ticket 1}]"},
		{shadow + inspecting(redact), inspecting(redact), noEmail, "redact org.inspect[0] false [{email 1}]"},
		{inspecting(redact+", tools: 'post_*'", redact+", agents: other", redact+", servers: other", redact+", groups: sre"), "", message, "  false []"},
		{inspecting("in: arguments, find: email, action: deny"), "", message, "  false []"},
		{"max_result_bytes: 20", "", message, "  false []"},
		{"max_result_bytes: 500", "max_result_bytes: 19", message, "deny org.max_result_bytes false []"},
		{shadow + "max_result_bytes: 19", inspecting(redact), noEmail, "redact org.inspect[0] false [{email 1}]"},
	} {
		seen, err := bothPolicies(t, c.own, c.org).OfResults(Call{Agent: "bot", Tool: Tool{Name: "read"}}).Apply([]byte(message), 20, nil)
		require.NoError(t, err)
		assert.Equal(t, c.message, string(seen.Message), "%s %s", c.own, c.org)
		assert.Equal(t, c.verdict, fmt.Sprintf("%s %s %t %v", seen.Action, seen.Rule, seen.Shadow, seen.Found), "%s %s", c.own, c.org)
	}

	anyTool := bothPolicies(t, inspecting(redact+", tools: 'post_*'"), "").OfResults(Call{})
	seen, err := anyTool.Apply([]byte(message), 0, nil)
	require.NoError(t, err)
	assert.Equal(t, noEmail, string(seen.Message), "a message that names no call meets the rules for every tool")
	_, err = anyTool.Apply([]byte(`{"a":`), 0, nil)
	require.Error(t, err)
	seen, err = anyTool.Apply([]byte(`"`+strings.Repeat("a@b.de ", inspect.MaxRedactions+1)+`"`), 0, nil)
	require.NoError(t, err)
	assert.True(t, seen.Withheld())
}

func TestInspectionOfArguments(t *testing.T) {
	rules := bothPolicies(t, "tools: {never: deny}\n"+inspecting(
		"in: arguments, find: email, action: require_approval", "in: arguments, find: phone, action: flag",
	), inspecting("in: arguments, find: ["+ticketPattern+"], action: deny, reason: Keep them here."))
	marked := expr.Omitted{Marks: []string{inspect.MarkPrefix}}
	for _, c := range []struct {
		tool, arguments string
		omitted         expr.Omitted
		want            string
	}{
		{"post", ``, expr.Omitted{}, "allow default"},
		{"post", `{"to":"+49 30 901820"}`, expr.Omitted{}, "allow default"},
		{"post", `{"to":["dev\u0040example.com"]}`, expr.Omitted{}, "require_approval inspect[0]"},
		{"post", `{"T-123456":"dev@example.com"}`, expr.Omitted{}, "deny org.inspect[0]"},
		{"never", `{"to":"dev@example.com"}`, expr.Omitted{}, "deny tools.never"},
		{"post", `{"text":"[redacted:ticket]"}`, expr.Omitted{}, "allow default"},
		{"post", `{"text":"[redacted:ticket]"}`, marked, "deny org.inspect[0]"},
		{"post", `{"text":null}`, expr.Omitted{Values: true}, "undecidable"},
	} {
		d := rules.Decide(Call{Tool: Tool{Name: c.tool}, Arguments: jsontext.Value(c.arguments), Omitted: c.omitted})
		got := d.Action.String() + " " + d.Rule
		if d.Undecidable {
			got = "undecidable"
		}
		assert.Equal(t, c.want, got, c.arguments)
	}
	read := rules.DecideRead("resources/read", Call{Tool: Tool{Name: "https://example.com/?q=T-123456"}})
	assert.Equal(t, "Inspection found ticket in its arguments. Keep them here.", read.Reason)

	concealed, found := rules.OfArguments(Call{Tool: Tool{Name: "post"}}).Conceal([]byte(`{"to":"+49 30 901820"}`))
	assert.Equal(t, `{"to":"[redacted:phone]"}`, string(concealed))
	assert.Equal(t, []Found{{"phone", 1}}, found)
}

func TestAFaultyInspectionNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"inspect: {in: results}":                                                    "expected a list",
		inspecting("in: results, find: secrets"):                                    "needs in, find and action",
		inspecting("in: result, find: secrets, action: flag"):                       `"results"`,
		inspecting("in: results, find: [secret], action: flag"):                     `"secrets"`,
		inspecting("in: results, find: [], action: flag"):                           "nothing is named",
		inspecting("in: results, find: card, action: require_approval"):             "action for results",
		inspecting("in: arguments, find: card, action: redact"):                     "action for arguments",
		inspecting("in: results, find: {name: a, pattern: '(a'}, action: flag"):     "missing closing )",
		inspecting("in: results, find: {name: a, pattern: 'a*'}, action: flag"):     "matches empty text",
		inspecting("in: results, find: {name: card, pattern: a}, action: flag"):     "built-in kind",
		inspecting("in: results, find: {pattern: a}, action: flag"):                 "needs a name",
		inspecting("in: arguments, find: card, action: deny, approval: {hold: 1s}"): "require_approval",
		"max_result_bytes: 200KB":                                                   "whole number of bytes",
		"max_result_bytes: 0":                                                       "whole number of bytes",
	} {
		_, err := Parse([]byte("default: allow\n" + text))
		assert.ErrorContains(t, err, want, text)
		assert.ErrorContains(t, err, "line 2", text)
	}
}
