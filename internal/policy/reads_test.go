package policy

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/wire"
)

func readOf(p *Policy, uri string) Decision {
	return p.DecideRead(wire.MethodResourcesRead, Call{Agent: "bot", Tool: Tool{Name: uri}})
}

func TestADeniedResourceIsDeniedHoweverItIsSpelt(t *testing.T) {
	p := mustParse(t, `resources: {"memory://graph": deny, "file:///etc/*": deny, "https://Wiki.example.com/hr/*": deny, "file:///*": allow}`)
	for _, uri := range []string{
		"memory://graph", "MEMORY://Graph", "memory://graph/", "memory://graph?x=1", "memory://graph#x", "memory://gr%61ph",
		" memory://graph\n", "memory://gra\tph", "memory://me@graph", "memory://gra\u200bph",
		"file:///etc/passwd", "file:/etc/passwd", "file://localhost/etc/passwd", "file:////etc//passwd", "file:///ETC/passwd",
		"file:///tmp/../etc/passwd", "file:///tmp/%2e%2E%2Fetc/passwd%", `file:///tmp\..\etc\passwd`, "file:///tmp/..%5Cetc/passwd",
		"file:///etc/../tmp/a", "file:///tmp/a?/../../etc/passwd", "file:///tmp/a#/../../etc/passwd",
		"file:etc/passwd", "memory://a@b@graph", "memory://a%40b@graph", "memory://graph:",
		"https:wiki.example.com/hr/pay", "https:/wiki.example.com/hr/pay", "https:///wiki.example.com/hr/pay", "https://wiki.example.com:0443/hr/pay",
		"https://wiki.example.com:443/hr/pay", "", "file:///" + strings.Repeat("a", maxReadName),
	} {
		assert.Equal(t, Deny, readOf(p, uri).Action, "%q", uri)
	}
	for _, uri := range []string{"memory://graphs", "memory://notes", "file:///tmp/etc/a", "https://wiki.example.com:8443/hr/pay"} {
		assert.Equal(t, Allow, readOf(p, uri).Action, uri)
	}
}

func TestAnAllowedResourceMustBeAllowedUnderEveryReading(t *testing.T) {
	p := mustParse(t, `resources: {"*": deny, "file:///public/*": allow, "notes://today": allow, "file:///asks/*": require_approval}`)
	for uri, want := range map[string]Action{
		"file:///public/a": Allow, "FILE:///public/a%20b#top": Allow, "file:///public/a/../b": Allow, "notes://Today/": Allow,
		"file:///asks/a":                      RequireApproval,
		"file:///public/../secret":            Deny,
		"file:///secret/../public/a":          Deny,
		"file:///secret/../asks/a":            Deny,
		"file:///public/../secret?/../public": Deny,
		"file:///PUBLIC/a":                    Deny,
	} {
		assert.Equal(t, want, readOf(p, uri).Action, uri)
	}
}

func TestReadsAreAllowedUnlessARuleSaysOtherwise(t *testing.T) {
	p := mustParse(t, "default: deny\nrate_limit: 1/hour\ntools: {'*': deny}\nprompts: {'*': deny}")
	assert.Equal(t, Decision{Action: Allow}, readOf(p, "memory://graph"))
	assert.Equal(t, Decision{Action: Allow}, readOf(p, ""))
}

func TestPromptRulesAreAsThoseOfTools(t *testing.T) {
	p := mustParse(t, `
mode: shadow
tools: {review: {rate_limit: 5/hour}}
prompts:
  review:
    - {agents: [intern], action: deny, reason: Ask first.}
    - {when: 'args.repo == "secret"', action: require_approval}
    - {rate_limit: 5/hour}`)
	ask := func(agent, name, arguments string) Decision {
		return p.DecideRead(wire.MethodPromptsGet, Call{Agent: agent, Tool: Tool{Name: name}, Arguments: jsontext.Value(arguments)})
	}
	assert.Equal(t, Decision{Action: Deny, Rule: "prompts.review[0]", Reason: "Ask first.", Shadow: true}, ask("intern", "Review ", "{}"))
	assert.Equal(t, RequireApproval, ask("bot", "review", `{"repo":"secret"}`).Action)
	limited := ask("bot", "review", `{"repo":"open"}`)
	require.Len(t, limited.Limits, 1)
	assert.NotEqual(t, p.Decide(Call{Tool: Tool{Name: "review"}}).Limits[0].Counter, limited.Limits[0].Counter)
}

func TestAllThatAResourceGlobMatchesSharesOneCount(t *testing.T) {
	p := mustParse(t, `resources: {"memory://*": {rate_limit: 1/hour}}`)
	first := readOf(p, "memory://graph?1").Limits
	require.Len(t, first, 1)
	assert.Equal(t, first, readOf(p, "memory://graph?2").Limits)
}

func TestMethodsCoverAServersRequestsOnlyWhenTheyNameThem(t *testing.T) {
	p := mustParse(t, `methods: {"*": deny, "roots/*": deny, "sampling/*": deny, sampling/createMessage: allow}`)
	for method, want := range map[string]Action{
		"roots/list": Deny, "Roots/List\u200b": Deny, "sampling/createMessage": Allow, "elicitation/create": Allow, "ping": Allow,
	} {
		assert.Equal(t, want, p.DecideServerRequest(method).Action, method)
	}
	assert.True(t, p.DeniesServerRequests())
	assert.Equal(t, CurrentLevel, p.Level(), "an older worker would let them through")
	unnamed := mustParse(t, `methods: {"*": deny, "*/*": deny, "*/list": deny, ping: deny}`)
	assert.Equal(t, Allow, unnamed.DecideServerRequest("ping").Action)
	assert.False(t, unnamed.DeniesServerRequests())
	assert.Equal(t, FirstLevel, unnamed.Level())
}
