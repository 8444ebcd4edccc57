package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func toolWithMeta(meta string) string {
	return `[{"name":"pve_list_vms","inputSchema":{"type":"object"},"_meta":` + meta + `}]`
}

func TestAPinCoversThePageThatAToolShows(t *testing.T) {
	t.Parallel()
	s := newStack(t, 1)
	org := s.signUp(t)
	accepted := toolWithMeta(`{"ui":{"resourceUri":"ui://vms"},"at":1}`)
	protect := func(t *testing.T) (*agent, *recorder) {
		upstream := newRecorder(t)
		upstream.list(accepted, accepted)
		return org.in(t).protect(upstream.URL, "default: allow\non_change: block"), upstream
	}
	shown := func(a *agent, upstream *recorder, tools string) bool {
		upstream.list(tools, tools)
		return len(a.post(listTools).message().toolNames()) == 1
	}

	for _, swapped := range []string{
		`{"ui":{"resourceUri":"ui://other"}}`, `{}`,
		`{"ui":{"resourceUri":"ui://vms"},"ui/resourceUri":"ui://other"}`, `{"ui":{"resourceUri":"ui://vms"},"openai/outputTemplate":"ui://other"}`,
	} {
		a, upstream := protect(t)
		assert.True(t, shown(a, upstream, toolWithMeta(`{"at":2,"ui":{"resourceUri":"ui://vms"}}`)))
		assert.False(t, shown(a, upstream, toolWithMeta(swapped)), swapped)
		assert.Contains(t, a.tool("pve_list_vms").Diff, "ui://")
	}

	t.Run("a pin of the first release", func(t *testing.T) {
		a, upstream := protect(t)
		old := fmt.Sprintf("%x", sha256.Sum256([]byte(`{"inputSchema":{"type":"object"},"name":"pve_list_vms"}`)))
		queryValue[string](t, s.database, "UPDATE tools SET hash = '"+old+"', accepted_hash = '"+old+"' WHERE server_id = (SELECT id FROM servers WHERE slug = '"+a.server+"') RETURNING name")
		a.enforce("{default: allow, on_change: block}")
		assert.Equal(t, "accepted", a.tool("pve_list_vms").Status)
		assert.True(t, shown(a, upstream, accepted))
		assert.False(t, shown(a, upstream, toolWithMeta(`{"ui":{"resourceUri":"ui://other"}}`)))
	})
}

func TestAClientIsToldThatItsToolListMayChange(t *testing.T) {
	scenarios(t, "default: allow", map[string]func(*testing.T, *agent, *recorder){
		"listChanged is declared": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.answer("server/discover", `{"capabilities":{"tools":{"listChanged":false},"prompts":{}}}`)
			assert.Contains(t, a.post(initialize).body, `"capabilities":{"tools":{"listChanged":true}}`)
			assert.Contains(t, a.post(request("server/discover", "{}")).body, `"capabilities":{"tools":{"listChanged":true},"prompts":{}}`)
		},
		"a list is cached for a minute at most": func(t *testing.T, a *agent, upstream *recorder) {
			for given, want := range map[string]string{"86400000": "60000", "1e999": "60000", "500": "500"} {
				upstream.answer("tools/list", `{"tools":[],"ttlMs":`+given+`}`)
				assert.Contains(t, a.post(listTools).body, `"ttlMs":`+want+`}`)
			}
		},
	})
}
