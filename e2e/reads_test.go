package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
)

func readOf(uri string) string { return request("resources/read", `{"uri":"`+uri+`"}`) }

func (a *agent) enforce(policy string) {
	a.t.Helper()
	a.setPolicy(a.server, policy)
	a.settle()
}

// scanOffers has a scan find resources and a prompt, by which a toolset knows where a read goes.
func (a *agent) scanOffers(upstream *recorder) {
	a.t.Helper()
	upstream.answer("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"resources":{},"prompts":{}}}`)
	upstream.answer("resources/list", `{"resources":[{"uri":"memory://graph","name":"graph"}]}`)
	upstream.answer("prompts/list", `{"prompts":[{"name":"review"}]}`)
	a.rescan()
}

func TestResourcesAndPrompts(t *testing.T) {
	const graph = `{"contents":[{"text":"the graph"}],"cacheScope":"public"}`
	atBothURLs(t, "default: deny", nil, map[string]func(*testing.T, *agent, *recorder){
		"a read that no rule decides is allowed and recorded": func(t *testing.T, a *agent, upstream *recorder) {
			a.scanOffers(upstream)
			upstream.answer("resources/read", graph)
			assert.Contains(t, a.post(readOf("memory://graph")).body, graph)
			assert.Equal(t, "ok", a.awaitResult())
			a.post(request("prompts/get", `{"name":"review","arguments":{"repo":"a"}}`))
			rows := a.awaitAudit(2, "outcome=allowed")
			assert.Equal(t, `{"name":"review","arguments":{"repo":"a"}}`, string(rows[0].Arguments))
			assert.Equal(t, `{"uri":"memory://graph"}`, string(rows[1].Arguments))
		},
		"a denied read never reaches the server": func(t *testing.T, a *agent, upstream *recorder) {
			a.enforce(`{resources: {"memory://*": {action: deny, reason: Private.}}, prompts: {review: deny}}`)
			a.scanOffers(upstream)
			const violation = "Policy violation"
			for body, atToolset := range map[string]string{
				request("prompts/get", `{"name":"review"}`):           violation,
				request("prompts/get", `{"name":"Review"}`):           "Unknown prompt",
				request("Resources/Read", `{"uri":"memory://graph"}`): "Method not found",
				request("resources/read", `{"URI":"memory://graph"}`): "Resource not found",
				readOf("MEMORY://gr%61ph"):                            violation,
				readOf(a.seenURI("memory://graph")):                   violation,
			} {
				assert.Contains(t, a.post(body).expect(http.StatusOK).message().Error.Message, either(a, violation, atToolset), body)
			}
			_, err := a.connect(nil).ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "memory://graph"})
			assert.ErrorContains(t, err, "Policy violation: resources/read is denied. Private.")
			assert.Empty(t, slices.Concat(upstream.requests("resources/read"), upstream.requests("Resources/Read"), upstream.requests("prompts/get")))
			assert.Equal(t, "resources.memory://*", a.awaitAudit(either(a, 7, 6), "outcome=denied")[0].Rule)
		},
		"a limit counts on every worker, and its results are not for shared caches": func(t *testing.T, a *agent, upstream *recorder) {
			a.scanOffers(upstream)
			upstream.answer("resources/read", graph)
			a.enforce(`resources: {"memory://*": {rate_limit: 1/hour}}`)
			assert.Equal(t, "private", a.post(readOf("memory://a")).message().Result.CacheScope)
			assert.Contains(t, a.on(1).post(readOf("memory://b")).body, `"data":{"toolgate/decision":{"outcome":"rate_limited"`)
		},
		"an approval is for one exact read": func(t *testing.T, a *agent, upstream *recorder) {
			a.scanOffers(upstream)
			upstream.answer("resources/read", graph)
			a.enforce(`resources: {"*": {action: require_approval, approval: {hold: 0s}}}`)
			assert.Contains(t, a.post(readOf("memory://graph")).message().Error.Message, "Waiting for approval")
			asked := a.awaitApproval()
			assert.Equal(t, []string{"resources/read", `{"uri":"memory://graph"}`, "read"}, []string{asked.Tool, string(asked.Arguments), asked.Risk.Category})
			a.decide(asked.ID, "approve", "").expect(http.StatusOK)
			a.settle()
			assert.Contains(t, a.post(readOf("memory://other")).message().Error.Message, "Waiting for approval")
			assert.Contains(t, a.post(readOf("memory://graph")).body, "the graph")
		},
		"the record says when a server has resources": func(t *testing.T, a *agent, upstream *recorder) {
			assert.Contains(t, a.record(), `"cautions":[]`)
			upstream.answer("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"resources":{}}}`)
			a.rescan()
			assert.Contains(t, a.record(), `"cautions":[{"kind":"resources"`)
		},
	})
}

func (a *agent) record() string {
	return a.rest(http.MethodGet, "O/servers/"+a.server+"/record", "").expect(http.StatusOK).body
}
