package proxy

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
)

func TestAToolsetsDecisionIsItsServers(t *testing.T) {
	f := newFixture(t, "default: allow")
	f.backend.body = `{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","content":[]}}`
	recordOf := func(url, body string) audit.Call {
		req, before := f.request(body), len(f.gate.records)
		req.URL.Path = url
		f.ServeHTTP(httptest.NewRecorder(), req)
		require.Len(t, f.gate.records, before+1)
		record := f.gate.records[before]
		record.ID, record.Toolset = uuid.Nil, ""
		return record
	}
	rapid.Check(t, func(r *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(r, "choice") }
		anyPolicy := func() string {
			rule := func() string {
				return "{" + pick("", "agents: other, ", "servers: pve, ", "when: args.n > 1, ", "when: server.name == 'pve', ") +
					pick("action: allow", "action: deny", "rate_limit: 1000000/day per agent") + "}"
			}
			return pick("", "default: allow\n", "default: deny\n") + pick("", "", "mode: shadow\n", "hide: [delete_*]\n", "arguments: {n: {maximum: 1}}\n") +
				"tools: {list_vms: " + rule() + `, "*": ` + rule() + "}\ncategories: {unknown: " + rule() + "}"
		}
		own, org := anyPolicy(), anyPolicy()
		next := *f.config.stored.Load()
		next.Policy, next.Toolsets = org, []model.Toolset{{ID: uuid.New(), Slug: "set", Listing: model.ListSearch, Members: []model.ToolsetMember{{Server: "pve"}}}}
		f.config.stored.Store(&next)
		f.config.change(func(s *model.ServerConfig, _ *model.AgentConfig) { s.Policy = own })

		tool, arguments := pick("list_vms", "delete_vm"), pick(`{}`, `{"n":1}`, `{"n":2}`, `{"N":2}`)
		direct := recordOf("/mcp/acme/pve", callOf(tool, arguments))
		limits := f.gate.limits
		for url, call := range map[string]string{
			"/mcp/acme":     callOf("pve_"+tool, arguments),
			"/mcp/acme/set": callOf("run_tool", strings.NewReplacer("T", tool, "A", arguments).Replace(`{"name":"pve_T","arguments":A}`)),
		} {
			require.Equal(r, direct, recordOf(url, call))
			require.Equal(r, limits, f.gate.limits)
		}
	})
}
