package e2e

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

const (
	// namedProxy is the proxy's URL in metadata and tokens. Requests go to the workers themselves.
	namedProxy     = "https://mcp.toolgate.test"
	clientCallback = "http://127.0.0.1:7777/callback"
)

// newOAuthStack starts a deployment whose processes agree on its two URLs.
func newOAuthStack(t testing.TB, workers int, env ...string) *stack {
	t.Helper()
	s := newStack(t, 0, append([]string{"TOOLGATE_PROXY_URL=" + namedProxy}, env...)...)
	s.env = append(s.env, "TOOLGATE_PUBLIC_URL="+s.api.URL)
	for range workers {
		s.addWorker()
	}
	return s
}

func (a *agent) switchOAuth(on string) *agent {
	a.t.Helper()
	a.rest(http.MethodPatch, "O/servers/"+a.server, `{"client_oauth":`+on+`}`).expect(http.StatusOK)
	a.settle()
	return a
}

// admitMember returns the organisation as a new member sees it.
func (o *tenant) admitMember(role string) *tenant {
	o.t.Helper()
	invitation, member := o.invite(role), *o
	acceptance := `{"token":"` + invitation.text("token") + `","password":"` + password + `"}`
	member.email, member.token = invitation.text("email"), o.rest(http.MethodPost, "/invitations/accept", acceptance).expect(http.StatusCreated).text("token")
	return &member
}

func (a *agent) assign(members ...*tenant) {
	a.t.Helper()
	var emails []string
	for _, member := range members {
		emails = append(emails, `"`+member.email+`"`)
	}
	a.rest(http.MethodPut, "O/agents/"+a.name+"/members", `{"members":[`+strings.Join(emails, ",")+`]}`).expect(http.StatusOK)
}

// oauthClient goes through the flow one request at a time. Pairs of names and values replace a request's parameters.
type oauthClient struct {
	bot          *agent // that it asks to act as
	person       *tenant
	id, verifier string
	code         string
	access       string
	refresh      string
}

func (a *agent) oauthEndpoint(name string) string {
	return a.api.URL + path.Join("/oauth", a.slug, a.server, name)
}

func (a *agent) oauthClient(person *tenant) *oauthClient {
	a.t.Helper()
	registered := send(a.t, http.MethodPost, a.oauthEndpoint("register"), `{"client_name":"Notebook","redirect_uris":["`+clientCallback+`"]}`)
	return &oauthClient{bot: a, person: person, id: registered.expect(http.StatusCreated).text("client_id"), verifier: oauth2.GenerateVerifier()}
}

func encodePairs(pairs ...string) string {
	values := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		values.Set(pair[0], pair[1])
	}
	return values.Encode()
}

func (c *oauthClient) authorizeURL(pairs ...string) string {
	page := "/servers/" + c.bot.server + "/authorize?"
	if c.bot.server == "" {
		page = "/authorize?"
	}
	return c.bot.api.URL + "/o/" + c.bot.slug + page + encodePairs(append([]string{
		"response_type", "code", "client_id", c.id, "redirect_uri", clientCallback, "state", "xyz",
		"code_challenge", oauth2.S256ChallengeFromVerifier(c.verifier), "code_challenge_method", "S256",
	}, pairs...)...)
}

func (c *oauthClient) postForm(target, form string, headers ...string) response {
	c.bot.t.Helper()
	return send(c.bot.t, http.MethodPost, target, form, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (c *oauthClient) consent(pairs ...string) response {
	c.bot.t.Helper()
	return c.postForm(c.authorizeURL(pairs...), "decision=allow&agent="+c.bot.name, "Cookie", "toolgate_login="+c.person.token)
}

func (c *oauthClient) getCode() *oauthClient {
	c.bot.t.Helper()
	location, err := url.Parse(c.consent().expect(http.StatusSeeOther).header.Get("Location"))
	require.NoError(c.bot.t, err)
	c.code = location.Query().Get("code")
	return c
}

func (c *oauthClient) requestTokens(pairs ...string) response {
	c.bot.t.Helper()
	reply := c.postForm(c.bot.oauthEndpoint("token"), encodePairs(append([]string{"client_id", c.id}, pairs...)...))
	if reply.status == http.StatusOK {
		c.access, c.refresh = reply.text("access_token"), reply.text("refresh_token")
	}
	return reply
}

func (c *oauthClient) redeem(pairs ...string) response {
	c.bot.t.Helper()
	return c.requestTokens(append([]string{"grant_type", "authorization_code", "code", c.code, "code_verifier", c.verifier, "redirect_uri", clientCallback}, pairs...)...)
}

func (c *oauthClient) renew(pairs ...string) response {
	c.bot.t.Helper()
	return c.requestTokens(append([]string{"grant_type", "refresh_token", "refresh_token", c.refresh}, pairs...)...)
}

// connectedBy returns a client that person has connected as the agent.
func (a *agent) connectedBy(person *tenant) *oauthClient {
	a.t.Helper()
	c := a.oauthClient(person).getCode()
	c.redeem().expect(http.StatusOK)
	return c
}

// caller is the agent with the client's access token in place of its key.
func (c *oauthClient) caller() *agent {
	caller := *c.bot
	caller.key, caller.session = c.access, ""
	return &caller
}

func (c *oauthClient) requireWorks() {
	c.bot.t.Helper()
	c.bot.settle()
	require.Equal(c.bot.t, "allowed", c.caller().outcome("pve_list_vms"))
}

func (c *oauthClient) requireRevoked() {
	c.bot.t.Helper()
	eventually(c.bot.t, "the access token is refused", func() bool { return c.caller().post(listTools).status == http.StatusUnauthorized })
	require.NotEqual(c.bot.t, http.StatusOK, c.renew().status)
}

type clientConnection struct {
	ID         string `json:"id"`
	Person     string `json:"person"`
	Agent      string `json:"agent"`
	ClientName string `json:"client_name"`
}

func (o *tenant) connections() []clientConnection {
	o.t.Helper()
	return decode[page[clientConnection]](o.rest(http.MethodGet, "O/connections", "").expect(http.StatusOK)).Items
}
