package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (a *agent) switchPersonalKeys(on string) *agent {
	a.t.Helper()
	a.rest(http.MethodPatch, "O/agents/"+a.name, `{"personal_keys":`+on+`}`).expect(http.StatusOK)
	return a
}

func (a *agent) askForKey(person *tenant, body string) response {
	return person.rest(http.MethodPost, "O/agents/"+a.name+"/personal-keys", body)
}

// usedBy returns the agent with a new personal key of that person's, once every worker knows it.
func (a *agent) usedBy(person *tenant) *agent {
	a.t.Helper()
	personal := *a
	personal.key = a.askForKey(person, `{"name":"laptop"}`).expect(http.StatusCreated).text("key")
	a.settle()
	return &personal
}

func (a *agent) awaitRefused() {
	a.t.Helper()
	eventually(a.t, "the key is refused", func() bool { return a.post(listTools).status == http.StatusUnauthorized })
}

func (o *tenant) asMemberPath() string {
	return "O/members/" + o.rest(http.MethodGet, "/me", "").text("id")
}

func TestAPersonalKeyActsAsItsAgentWithAPersonBehindIt(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, "tools: {pve_list_vms: allow}")
	person, other, ungranted := a.admitMember("member"), a.admitMember("member"), a.protect(upstream.URL, "default: allow")

	a.assign(person, other)
	assert.Contains(t, a.askForKey(person, `{"name":"laptop"}`).expect(http.StatusForbidden).body, "not switched on")
	a.switchPersonalKeys("true")
	assert.Contains(t, ungranted.switchPersonalKeys("true").askForKey(person, `{"name":"laptop"}`).expect(http.StatusForbidden).body, "may not connect")
	a.askForKey(person, `{"name":" "}`).expect(http.StatusUnprocessableEntity)

	mine, theirs := a.usedBy(person), a.usedBy(other)
	assert.True(t, strings.HasPrefix(mine.key, "tgp_"))
	result, err := mine.connect(nil).CallTool(t.Context(), &mcp.CallToolParams{Name: "pve_list_vms", Arguments: map[string]string{"note": mine.key}})
	require.NoError(t, err)
	assert.False(t, result.IsError)
	assert.Equal(t, "denied", theirs.outcome("pve_delete_vm"))
	assert.NotContains(t, string(a.awaitAudit(1, "person="+strings.ToUpper(person.email))[0].Arguments), mine.key)

	atOneURL := send(t, http.MethodPost, a.workers[0].URL+"/mcp/"+a.slug, listTools, mine.headers()...).expect(http.StatusOK)
	assert.Contains(t, atOneURL.message().toolNames(), a.server+"_pve_list_vms", "it needs no client_oauth")
	ungranted.post(listTools, "Authorization", "Bearer "+mine.key).expect(http.StatusForbidden)
	theirs.post(listTools, "Mcp-Session-Id", mine.newSession().session).expect(http.StatusNotFound)
	person.rest(http.MethodGet, "O/audit", "", "Authorization", "Bearer "+mine.key).expect(http.StatusUnauthorized)

	require.Len(t, person.connections(), 1)
	listed := a.rest(http.MethodGet, "O/connections", "").body + a.rest(http.MethodGet, "O/audit/changes", "").body
	assert.Contains(t, listed, `"kind":"personal_key"`)
	assert.NotContains(t, listed, mine.key)
}

func TestAPersonalKeyEnds(t *testing.T) {
	t.Parallel()
	s, upstream := newStack(t, 1), newRecorder(t)
	for name, end := range map[string]func(a *agent, person *tenant){
		"revoked": func(_ *agent, person *tenant) {
			person.rest(http.MethodDelete, "O/connections/"+person.connections()[0].ID, "").expect(http.StatusNoContent)
		},
		"switched off": func(a *agent, _ *tenant) { a.switchPersonalKeys("false").switchPersonalKeys("true") },
		"unassigned":   func(a *agent, _ *tenant) { a.assign() },
		"left": func(_ *agent, person *tenant) {
			person.rest(http.MethodPost, "O/leave", "").expect(http.StatusNoContent)
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := s.signUp(t).protect(upstream.URL, "default: allow").switchPersonalKeys("true")
			person := a.admitMember("member")
			a.assign(person)
			personal := a.usedBy(person)
			a.switchOAuth("true").switchOAuth("false").settle()
			require.Equal(t, "allowed", personal.outcome("pve_list_vms"), "it does not hang on OAuth")
			end(a, person)
			personal.awaitRefused()
			assert.Empty(t, a.connections())
			assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
		})
	}

	t.Run("expired, with no API to delete it", func(t *testing.T) {
		a := s.signUp(t).protect(upstream.URL, "default: allow").switchPersonalKeys("true")
		brief, expiry := *a, time.Now().Add(3*time.Second).Format(time.RFC3339Nano)
		brief.key = a.askForKey(a.tenant, `{"name":"demo","expires_at":"`+expiry+`"}`).expect(http.StatusCreated).text("key")
		s.api.stop(syscall.SIGKILL)
		eventually(t, "it expires", func() bool { return strings.Contains(brief.post(listTools).body, "personal key has expired") })
	})
}

func TestAMemberSeesOnlyWhatIsTheirOwn(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, noHold).switchPersonalKeys("true")
	a.protect(newRecorder(t).URL, "default: allow")
	person, other := a.admitMember("member"), a.admitMember("member")
	a.assign(person, other)
	own, others, nobodys := a.usedBy(person).ask(deleteVM), a.usedBy(other).ask(deleteVM), a.ask(deleteVM)
	a.awaitAudit(3, "")

	calls := person.audit("")
	require.Len(t, calls, 1)
	assert.Equal(t, person.email, person.rest(http.MethodGet, "O/audit/"+calls[0].ID, "").expect(http.StatusOK).text("person"))
	assert.Equal(t, 1, strings.Count(person.rest(http.MethodGet, "O/audit/export", "").body, "\n"))
	person.rest(http.MethodGet, "O/audit/"+other.audit("")[0].ID, "").expect(http.StatusNotFound)
	require.Len(t, person.approvals(""), 1)
	person.rest(http.MethodGet, "O/approvals/"+own, "").expect(http.StatusOK)
	for _, id := range []string{others, nobodys} {
		person.rest(http.MethodGet, "O/approvals/"+id, "").expect(http.StatusNotFound)
	}
	for _, list := range []string{"O/audit", "O/audit/export", "O/approvals"} {
		person.rest(http.MethodGet, list+"?person="+other.email, "").expect(http.StatusForbidden)
	}
	assert.JSONEq(t, `{"groups":[],"agents":[{"name":"`+a.name+`","personal_keys":true,"servers":["`+a.server+`"],
		"urls":[{"url":"`+strings.TrimSuffix(a.rest(http.MethodGet, "O/servers/"+a.server, "").text("proxy_url"), "/"+a.server)+`","oauth_servers":[]}]}]}`,
		person.rest(http.MethodGet, "O/my-access", "").expect(http.StatusOK).body)

	filtered := decode[page[approval]](a.rest(http.MethodGet, "O/approvals?person="+other.email, "")).Items
	require.Len(t, filtered, 1)
	assert.Equal(t, others, filtered[0].ID)
	type busy struct {
		Name  string `json:"name"`
		Calls int    `json:"calls"`
	}
	assert.ElementsMatch(t, []busy{{person.email, 1}, {other.email, 1}}, decode[struct {
		People []busy `json:"top_people"`
	}](a.rest(http.MethodGet, "O/audit/stats", "")).People)
}

// Not parallel, since it keeps time.
func TestARemovedMemberLosesEverythingWithinASecond(t *testing.T) {
	upstream := newRecorder(t)
	a := newOAuthStack(t, 2).signUp(t).protect(upstream.URL, listsAndAsks).switchOAuth("true").switchPersonalKeys("true")
	upstream.on(http.MethodGet, func(w http.ResponseWriter, req received) {
		writeStream(w)
		<-req.Context().Done()
	})
	leaver := a.admitMember("admin")
	made, rotated, rotatedSince := leaver.newAgent(a.server), a.newAgent(a.server), leaver.newAgent(a.server)
	leaver.rest(http.MethodPost, "O/agents/"+rotated.name+"/rotate", "").expect(http.StatusOK)
	a.rest(http.MethodPost, "O/agents/"+rotatedSince.name+"/rotate", "").expect(http.StatusOK)
	path, token := leaver.asMemberPath(), leaver.apiToken("admin")
	assert.ElementsMatch(t, []string{made.name, rotated.name}, decode[struct {
		Keys []string `json:"agent_keys"`
	}](a.rest(http.MethodGet, path+"/departure", "").expect(http.StatusOK)).Keys)

	byKey, byOAuth := a.usedBy(leaver).newSession(), a.connectedBy(leaver).caller().newSession()
	streams, held := []*stream{byKey.listen(http.MethodGet, ""), byOAuth.on(1).listen(http.MethodGet, "")}, byKey.on(1).hold(deleteVM)
	approval := a.awaitApproval().ID

	a.rest(http.MethodDelete, path, "").expect(http.StatusNoContent)
	removed := time.Now()
	for _, listening := range streams {
		for listening.block() != "" {
			require.Less(t, time.Since(removed), patience, "a stream is kept alive")
		}
	}
	assert.Contains(t, held().Error.Message, "revoked")
	for worker := range 2 {
		byKey.on(worker).post(listTools).expect(http.StatusUnauthorized)
		byOAuth.on(worker).post(listTools).expect(http.StatusUnauthorized)
	}
	leaver.rest(http.MethodGet, "O", "").expect(http.StatusNotFound)
	leaver.rest(http.MethodGet, "O", "", "Authorization", "Bearer "+token).expect(http.StatusUnauthorized)
	took := time.Since(removed)
	t.Log("their streams, held call, key, tokens and login ended within", took)
	assert.Less(t, took, time.Second)

	assert.Equal(t, "cancelled", a.rest(http.MethodGet, "O/approvals/"+approval, "").text("status"))
	assert.Regexp(t, `"agent_keys_to_rotate":"[^"]*`+made.name, a.rest(http.MethodGet, "O/audit/changes?limit=1", "").body)
}
