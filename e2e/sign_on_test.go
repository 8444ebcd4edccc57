package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openIDProvider is npm's oidc-provider, with a deployment that logs in through it.
type openIDProvider struct {
	*stack
	issuer, accountsFile string
	accounts             map[string]providerAccount
}

// providerAccount has the claims that the provider makes in each place.
type providerAccount struct {
	IDToken  jsontext.Value `json:"id_token,omitzero"`
	UserInfo jsontext.Value `json:"userinfo,omitzero"`
}

func newOpenIDProvider(t testing.TB, env ...string) *openIDProvider {
	dir, address, ours := t.TempDir(), freeAddress(t), freeAddress(t)
	p := &openIDProvider{issuer: "http://" + address, accountsFile: filepath.Join(dir, "accounts.json"), accounts: map[string]providerAccount{}}
	secretFile := filepath.Join(dir, "secret")
	require.NoError(t, os.WriteFile(secretFile, []byte("a secret & more\n"), 0o600))
	// Toolgate starts first, to show that it does so without its provider.
	p.stack = newStack(t, 0, append([]string{
		"TOOLGATE_LISTEN=" + ours, "TOOLGATE_OIDC_ISSUER=" + p.issuer, "TOOLGATE_OIDC_CLIENT_ID=toolgate", "TOOLGATE_OIDC_CLIENT_SECRET_FILE=" + secretFile,
	}, env...)...)
	assert.Contains(t, p.newVisitor(t).post(p.api.URL+"/sso", nil).body, "Single sign-on is not working")

	script, err := filepath.Abs("node/openid-provider.mjs")
	require.NoError(t, err)
	start(t, nil, nodePath(t), script, toolsPath(t, "npm"), p.issuer, p.api.URL+"/sso/callback", p.accountsFile)
	awaitListening(t, address)
	return p
}

// enrol gives a subject an email at the provider.
func (p *openIDProvider) enrol(t testing.TB, subject, email string, verified bool) string {
	return p.enrolWith(t, subject, providerAccount{UserInfo: fmt.Appendf(nil, `{"email":%q,"email_verified":%t}`, email, verified)})
}

func (p *openIDProvider) enrolWith(t testing.TB, subject string, account providerAccount) string {
	p.accounts[subject] = account
	encoded, err := json.Marshal(p.accounts)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(p.accountsFile, encoded, 0o600))
	return subject
}

// visitor keeps cookies, and follows every redirect but the one back from the provider.
type visitor struct {
	t        testing.TB
	provider *openIDProvider
	client   *http.Client
}

func (p *openIDProvider) newVisitor(t testing.TB) *visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return &visitor{t, p, &http.Client{Jar: jar, CheckRedirect: func(req *http.Request, _ []*http.Request) error {
		if strings.HasSuffix(req.URL.Path, "/callback") {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

func (v *visitor) read(resp *http.Response, err error) response {
	v.t.Helper()
	require.NoError(v.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(v.t, err)
	return response{v.t, resp.StatusCode, resp.Header, string(body)}
}

func (v *visitor) get(target string) response {
	return v.read(v.client.Get(target))
}

func (v *visitor) post(target string, form url.Values) response {
	return v.read(v.client.PostForm(target, form))
}

var formAction = regexp.MustCompile(`<form autocomplete="off" action="([^"]+)"`)

// answerTo logs in and consents, starting from a page of the provider's, and returns the URL that it sends the visitor back to.
func (v *visitor) answerTo(page response, subject string) string {
	v.t.Helper()
	for _, prompt := range []string{"login", "consent"} {
		action := formAction.FindStringSubmatch(page.body)
		require.NotNil(v.t, action, "%.2000s", page.body)
		page = v.post(action[1], url.Values{"prompt": {prompt}, "login": {subject}, "password": {"any"}})
	}
	return page.expect(http.StatusSeeOther).header.Get("Location")
}

func (v *visitor) answer(subject string, form url.Values) string {
	v.t.Helper()
	return v.answerTo(v.post(v.provider.api.URL+"/sso", form), subject)
}

// account is whom the visitor is logged in as. Its token is empty if nobody.
func (v *visitor) account() *tenant {
	o := &tenant{stack: v.provider.stack, t: v.t}
	dashboard, err := url.Parse(o.api.URL)
	require.NoError(v.t, err)
	for _, cookie := range v.client.Jar.Cookies(dashboard) {
		if cookie.Name == "toolgate_login" {
			o.token = cookie.Value
		}
	}
	return o
}

// signOn returns the page on which a new visitor ends, and their account.
func (p *openIDProvider) signOn(t testing.TB, subject, invitation string) (string, *tenant) {
	t.Helper()
	v := p.newVisitor(t)
	return v.get(v.answer(subject, url.Values{"invitation": {invitation}})).body, v.account()
}

func (p *openIDProvider) expectRefusal(t testing.TB, subject, invitation, says string) {
	t.Helper()
	page, account := p.signOn(t, subject, invitation)
	assert.Contains(t, page, says)
	assert.Empty(t, account.token)
}

func (o *tenant) me() response { return o.rest(http.MethodGet, "/me", "") }

func TestSingleSignOn(t *testing.T) {
	p := newOpenIDProvider(t)

	t.Run("an account is found by its subject", func(t *testing.T) {
		_, first := p.signOn(t, p.enrol(t, "first", "First@example.com", true), "")
		assert.Equal(t, "first@example.com", first.me().text("email"))
		other := p.signUp(t)
		_, again := p.signOn(t, p.enrol(t, "first", other.email, true), "")
		assert.Equal(t, first.me().text("id"), again.me().text("id"))

		p.expectRefusal(t, p.enrol(t, "successor", "first@example.com", true), "", "belongs to another person")
		first.me().expect(http.StatusOK)
		require.Zero(t, start(t, p.env, toolgate(t), "reset-password", "first@example.com").wait())
		_, successor := p.signOn(t, "successor", "")
		assert.Equal(t, "first@example.com", successor.me().text("email"))
	})

	t.Run("only a verified email links", func(t *testing.T) {
		owner := p.signUp(t)
		p.expectRefusal(t, p.enrol(t, "unverified", owner.email, false), "", "has not confirmed an email")
		p.expectRefusal(t, p.enrol(t, "unverified", "nobody@example.com", false), "", "has not confirmed an email")
		p.expectRefusal(t, p.enrol(t, "lookalike", "\u212Aey@example.com", true), "", "has not confirmed an email")
		owner.me().expect(http.StatusOK)
	})

	t.Run("whoever had the email before keeps nothing", func(t *testing.T) {
		earlier := p.signUp(t)
		apiToken, invitation := earlier.apiToken("owner"), earlier.invite("owner").text("token")
		earlier.rest(http.MethodPost, "O/groups", `{"name":"team","members":["`+earlier.email+`"]}`).expect(http.StatusCreated)
		v, bystander := p.newVisitor(t), p.newVisitor(t)
		question := v.get(v.answer(p.enrol(t, "rightful", earlier.email, true), nil)).body
		assert.Contains(t, question, "1 API token, 1 open invitation")
		assert.Empty(t, v.account().token)
		earlier.rest(http.MethodGet, "/me", "", "Authorization", "Bearer "+apiToken).expect(http.StatusOK)

		confirmation := url.Values{"token": {regexp.MustCompile(`name="token" value="([^"]+)"`).FindStringSubmatch(question)[1]}}
		bystander.post(p.api.URL+"/sso", nil)
		assert.Contains(t, bystander.post(p.api.URL+"/sso/confirm", confirmation).body, "not begun in this browser")
		dashboard, err := url.Parse(p.api.URL)
		require.NoError(t, err)
		bystander.client.Jar.SetCookies(dashboard, v.client.Jar.Cookies(dashboard))
		v.post(p.api.URL+"/sso/confirm", confirmation)
		bystander.post(p.api.URL+"/sso/confirm", confirmation)
		assert.Empty(t, bystander.account().token, "a confirmation works once")

		linked := v.account()
		linked.slug = earlier.slug
		assert.Contains(t, linked.rest(http.MethodGet, "O/groups/team", "").body, `"standing":"joined"`)
		assert.Equal(t, "owner", linked.rest(http.MethodGet, "O", "").text("role"))
		assert.Contains(t, linked.rest(http.MethodGet, "O/audit/changes", "").body, "member.linked")

		earlier.me().expect(http.StatusUnauthorized)
		earlier.rest(http.MethodGet, "/me", "", "Authorization", "Bearer "+apiToken).expect(http.StatusUnauthorized)
		earlier.rest(http.MethodPost, "/invitations/accept", `{"token":"`+invitation+`","password":"`+password+`"}`).expect(http.StatusNotFound)
		for _, guess := range []string{password, ""} {
			earlier.rest(http.MethodPost, "/login", `{"email":"`+earlier.email+`","password":"`+guess+`"}`).expect(http.StatusUnauthorized)
		}
	})

	t.Run("an account that has verified its address keeps everything", func(t *testing.T) {
		earlier := p.signUp(t)
		id, apiToken := earlier.me().text("id"), earlier.apiToken("owner")
		invitation := earlier.invite("viewer").text("email")
		queryValue[bool](t, p.database, "UPDATE users SET verified_at = now() WHERE id = '"+id+"' RETURNING true")
		_, linked := p.signOn(t, p.enrol(t, "verified", earlier.email, true), "")
		assert.Equal(t, id, linked.me().text("id"))
		assert.Contains(t, earlier.rest(http.MethodGet, "O/invitations", "", "Authorization", "Bearer "+apiToken).body, invitation)
		earlier.me().expect(http.StatusUnauthorized)
		earlier.rest(http.MethodPost, "/login", `{"email":"`+earlier.email+`","password":"`+password+`"}`).expect(http.StatusUnauthorized)
	})

	t.Run("an answer counts once, in the browser that asked", func(t *testing.T) {
		asker, bystander := p.newVisitor(t), p.newVisitor(t)
		answer := asker.answer(p.enrol(t, "asker", "asker@example.com", true), url.Values{"next": {"//elsewhere.invalid"}})
		assert.Contains(t, bystander.get(answer).body, "not begun in this browser")
		assert.Contains(t, asker.get(strings.Replace(answer, "state=", "state=x", 1)).body, "latest attempt")
		assert.Contains(t, asker.get(strings.Replace(answer, "iss=", "iss=x", 1)).body, "did not come from")
		assert.Empty(t, asker.account().token+bystander.account().token)

		asker.client.CheckRedirect = web.CheckRedirect
		assert.Equal(t, "/", asker.get(answer).expect(http.StatusSeeOther).header.Get("Location"))
		asker.account().me().expect(http.StatusOK)
		assert.Contains(t, asker.get(answer).body, "not begun in this browser")
	})

	t.Run("the nonce and the verifier are checked", func(t *testing.T) {
		for parameter, says := range map[string]string{"nonce=": "another attempt", "code_challenge=": "its code is used"} {
			v := p.newVisitor(t)
			follow := v.client.CheckRedirect
			v.client.CheckRedirect = web.CheckRedirect
			request := v.post(p.api.URL+"/sso", nil).expect(http.StatusSeeOther).header.Get("Location")
			v.client.CheckRedirect = follow
			altered := regexp.MustCompile(parameter+".{8}").ReplaceAllString(request, parameter+"AAAAAAAA")
			assert.Contains(t, v.get(v.answerTo(v.get(altered), p.enrol(t, "altered", "altered@example.com", true))).body, says)
			assert.Empty(t, v.account().token)
		}
	})

	t.Run("passwords off", func(t *testing.T) {
		owner, idle := p.signUp(t), p.signUp(t)
		invitation := owner.invite("viewer").text("token")
		p.api.stop(syscall.SIGTERM)
		p.api = serve(t, append(p.env, "TOOLGATE_PASSWORDS=off"), "api")

		owner.me().expect(http.StatusUnauthorized)
		for path, body := range map[string]string{
			"/login":              `{"email":"` + owner.email + `","password":"` + password + `"}`,
			"/signup":             `{"email":"new@example.com","password":"` + password + `","organization":"New"}`,
			"/invitations/accept": `{"token":"` + invitation + `","password":"` + password + `"}`,
		} {
			assert.Equal(t, "passwords_off", owner.rest(http.MethodPost, path, body).expect(http.StatusForbidden).text("code"))
		}
		v := p.newVisitor(t)
		for _, path := range []string{"/login", "/signup", "/invite/" + invitation} {
			page := v.get(p.api.URL + path).expect(http.StatusOK).body
			assert.Contains(t, page, "single sign-on")
			assert.NotContains(t, page, `type="password"`)
			form := url.Values{"email": {owner.email}, "password": {password}, "organization": {"New"}}
			assert.Contains(t, v.post(p.api.URL+path, form).body, "Passwords are switched off")
		}
		_, linked := p.signOn(t, p.enrol(t, "owner", idle.email, true), "")
		assert.Contains(t, linked.me().expect(http.StatusOK).body, idle.slug)
	})
}

func TestSingleSignOnConfirmsAnEmail(t *testing.T) {
	const setting = "TOOLGATE_OIDC_TRUSTED_DOMAINS"
	p := newOpenIDProvider(t, setting+"=corp.example, @Example.COM")

	// Entra ID has no email_verified, and xms_edov only in the ID token. authentik says false for everyone.
	for name, c := range map[string]struct{ domain, idToken, userInfo, refusal string }{
		"Entra":                          {"other.example", `{EMAIL,"xms_edov":true}`, `{EMAIL}`, ""},
		"Entra, with a string":           {"other.example", `{EMAIL,"xms_edov":"1"}`, `{EMAIL}`, ""},
		"Entra, unverified":              {"other.example", `{EMAIL,"xms_edov":false}`, `{EMAIL}`, setting},
		"Entra, unverified by a string":  {"other.example", `{EMAIL,"xms_edov":"0"}`, `{EMAIL}`, setting},
		"Entra, without the claim":       {"other.example", `{EMAIL}`, `{EMAIL}`, setting},
		"Entra, in a trusted domain":     {"corp.example", `{EMAIL}`, `{EMAIL}`, ""},
		"authentik":                      {"other.example", `{EMAIL,"email_verified":false}`, `{EMAIL,"email_verified":false}`, setting},
		"authentik, in a trusted domain": {"CORP.example", `{EMAIL,"email_verified":false}`, `{EMAIL,"email_verified":false}`, ""},
		"a string for email_verified":    {"other.example", `{EMAIL,"email_verified":"true"}`, `{}`, ""},
		"claims that disagree":           {"other.example", `{EMAIL,"email_verified":false,"xms_edov":true}`, `{}`, setting},
		"xms_edov for no address":        {"other.example", `{"xms_edov":true}`, `{EMAIL}`, setting},
		"an address only in the token":   {"corp.example", `{EMAIL}`, `{}`, ""},
		"UserInfo confirms no address":   {"other.example", `{EMAIL}`, `{"email_verified":true}`, setting},
		"a subdomain":                    {"sub.corp.example", `{EMAIL}`, `{EMAIL}`, setting},
		"a longer name":                  {"notcorp.example", `{EMAIL}`, `{EMAIL}`, setting},
		"a name that goes on":            {"corp.example.other.example", `{EMAIL}`, `{EMAIL}`, setting},
		"no address":                     {"", `{}`, `{}`, "sent no email address"},
	} {
		t.Run(name, func(t *testing.T) {
			subject := uniqueName("person")
			email := subject + "@" + c.domain
			claims := func(text string) []byte { return []byte(strings.Replace(text, "EMAIL", `"email":"`+email+`"`, 1)) }
			p.enrolWith(t, subject, providerAccount{IDToken: claims(c.idToken), UserInfo: claims(c.userInfo)})
			if c.refusal != "" {
				p.expectRefusal(t, subject, "", c.refusal)
				return
			}
			_, account := p.signOn(t, subject, "")
			assert.Equal(t, strings.ToLower(email), account.me().expect(http.StatusOK).text("email"))
		})
	}

	t.Run("trust is on record", func(t *testing.T) {
		earlier := p.signUp(t)
		_, linked := p.signOn(t, p.enrol(t, "trusted", earlier.email, false), "")
		linked.slug = earlier.slug
		assert.Contains(t, linked.rest(http.MethodGet, "O/audit/changes", "").body, `"confirmed_by":"trusted_domain"`)
		p.api.await(`(` + earlier.email + `.*trusted_domain)`)
	})
}

func TestSingleSignOnByInvitation(t *testing.T) {
	p := newOpenIDProvider(t, "TOOLGATE_SIGNUP=invite", "TOOLGATE_PASSWORDS=off")
	_, owner := p.signOn(t, p.enrol(t, "owner", "owner@example.com", true), "")
	owner.slug = owner.rest(http.MethodPost, "/orgs", `{"name":"Acme"}`).expect(http.StatusCreated).text("slug")
	invitation := owner.invite("approver")
	token := invitation.text("token")

	stranger := p.enrol(t, "stranger", "stranger@example.com", true)
	p.expectRefusal(t, stranger, token, "This invitation is for")
	p.expectRefusal(t, stranger, "tgi_unknown", "This invitation is unknown")
	p.expectRefusal(t, stranger, "", "sign-up is by invitation")

	_, invited := p.signOn(t, p.enrol(t, "invited", invitation.text("email"), true), token)
	assert.Equal(t, "approver", invited.rest(http.MethodGet, "/orgs/"+owner.slug, "").text("role"))
	p.expectRefusal(t, "invited", token, "This invitation is unknown")
}

func TestSingleSignOnSettingsAreChecked(t *testing.T) {
	for says, env := range map[string][]string{
		"nobody could log in": {"TOOLGATE_PASSWORDS=off"},
		"needs both":          {"TOOLGATE_OIDC_CLIENT_ID=toolgate"},
		"must be an https":    {"TOOLGATE_OIDC_CLIENT_ID=toolgate", "TOOLGATE_OIDC_ISSUER=login"},
		"is not a domain":     {"TOOLGATE_OIDC_CLIENT_ID=toolgate", "TOOLGATE_OIDC_ISSUER=https://login.example", "TOOLGATE_OIDC_TRUSTED_DOMAINS=*.example.com"},
	} {
		refused := start(t, env, toolgate(t), "api")
		assert.NotZero(t, refused.wait())
		assert.Contains(t, refused.output(), says)
	}
}
