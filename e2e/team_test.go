package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/smtpd"
)

// The steps are those of docs/guides/team.md.
func TestRollingOutToATeam(t *testing.T) {
	t.Parallel()
	box, tracker := newMailbox(t, smtpd.StartTLS), newLockedServer(t)
	org := newOAuthStack(t, 2, box.env...).signUp(t)
	org.verify(box)
	issueKey := func(key string) { tracker.change(func() { tracker.access[key] = time.Now().Add(time.Hour) }) }
	issueKey("key-for-scans")
	for i := range 5 {
		org.addServer(fmt.Sprint("shared", i), newRecorder(t).URL)
	}
	org.rest(http.MethodPost, "O/servers", `{"slug":"tracker","url":"`+tracker.resource+`","headers":{"Authorization":"`+scanKey+`"}}`).expect(http.StatusCreated)
	org.setPolicy("tracker", "default: allow")
	org.rest(http.MethodPatch, "O/servers/tracker", `{"credentials":"per_person"}`).expect(http.StatusOK)
	org.rest(http.MethodPost, "O/agents", `{"name":"assistant","servers":["*"]}`).expect(http.StatusCreated)
	assistant := (&agent{tenant: org, name: "assistant", server: "tracker"}).switchPersonalKeys("true")

	var emails []string
	for i := range 25 {
		emails = append(emails, fmt.Sprintf("dev%d@example.com", i+1))
	}
	org.rest(http.MethodPost, "O/groups", `{"name":"engineering","agents":["assistant"],"members":["`+strings.Join(emails, `","`)+`"]}`).expect(http.StatusCreated)
	org.rest(http.MethodPost, "O/invitations/batch", `{"group":"engineering"}`).expect(http.StatusCreated)

	var people []*agent
	for _, email := range emails {
		person := *assistant
		person.tenant = org.acceptMailed(box, email)
		person.key = assistant.askForKey(person.tenant, `{"name":"laptop"}`).expect(http.StatusCreated).text("key")
		people = append(people, &person)
	}
	assistant.settle()
	for i, person := range people {
		atOneURL := person.at("").on(i)
		assert.Subset(t, atOneURL.toolNames(), []string{"shared0_pve_list_vms", "shared4_pve_list_vms", "tracker_pve_list_vms"})
		assert.Equal(t, "allowed", atOneURL.outcome(fmt.Sprintf("shared%d_pve_list_vms", i%5)))
		assert.Equal(t, "needs_connection", atOneURL.outcome("tracker_pve_list_vms"))
	}

	byKey, byOAuth := people[0], people[1]
	byOAuth.finishConnecting(byOAuth.authorizeOwn()).expect(http.StatusOK)
	issueKey("pasted-key")
	assistant.pasteFor(byKey, "pasted-key")
	clients := map[string]*mcp.ClientSession{"by key": byKey.at("").connect(nil), "by OAuth": byOAuth.at("").on(1).connect(nil)}
	call := func(who string) (*mcp.CallToolResult, error) {
		return clients[who].CallTool(t.Context(), &mcp.CallToolParams{Name: "tracker_pve_list_vms", Arguments: map[string]string{"who": who}})
	}
	var calls sync.WaitGroup
	for range 10 {
		for who := range clients {
			calls.Go(func() {
				if result, err := call(who); assert.NoError(t, err) {
					assert.False(t, result.IsError)
				}
			})
		}
	}
	calls.Wait()
	require.Len(t, tracker.calls(), 20)
	for _, seen := range tracker.calls() {
		token := strings.TrimPrefix(seen.Header.Get("Authorization"), "Bearer ")
		if strings.Contains(seen.body, "by key") {
			assert.Equal(t, "pasted-key", token)
		} else {
			assert.Contains(t, tracker.secrets(), token)
		}
	}

	provider := org.scim()
	found := decode[struct {
		Resources []struct {
			ID string `json:"id"`
		} `json:"Resources"`
	}](provider(http.MethodGet, "/Users?filter="+url.QueryEscape(`userName eq "`+byKey.email+`"`), "").expect(http.StatusOK))
	require.Len(t, found.Resources, 1)
	provider(http.MethodPatch, "/Users/"+found.Resources[0].ID, setActive("False")).expect(http.StatusOK)
	eventually(t, "the running client is stopped", func() bool {
		_, err := call("by key")
		return err != nil
	})
	assert.NotContains(t, assistant.whoIsConnected(), byKey.email)
	result, err := call("by OAuth")
	require.NoError(t, err)
	assert.False(t, result.IsError)
}
