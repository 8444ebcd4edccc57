package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"golang.org/x/oauth2"
)

// lockedServer is a recorder that takes only OAuth, with its authorization server on
// another port. That rotates refresh tokens, and revokes everything when one is used twice.
type lockedServer struct {
	*recorder
	t                testing.TB
	resource, issuer string
	mu               sync.Mutex
	lifetime         int // of the tokens to come, in seconds
	outage           bool
	beforeToken      func()
	clients          map[string]string // their secrets
	codes            map[string]url.Values
	access           map[string]time.Time
	refresh          string
	issued, revoked  []string
	grants           map[string]int // requests by grant type
	refusals         int            // of a bearer token
}

func newLockedServer(t testing.TB) *lockedServer {
	l := &lockedServer{
		recorder: newRecorder(t), t: t, lifetime: 3600, clients: map[string]string{"our-client": "our-secret"},
		codes: map[string]url.Values{}, access: map[string]time.Time{}, grants: map[string]int{},
	}
	authority, guarded := http.NewServeMux(), http.NewServeMux()
	for address, mux := range map[*string]*http.ServeMux{&l.issuer: authority, &l.resource: guarded} {
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		*address = server.URL
	}
	l.resource += "/mcp"
	guarded.HandleFunc("/", l.guard)
	// At no well-known path, so only the challenge leads to it.
	guarded.HandleFunc("/about", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, `{"resource":"`+l.resource+`","authorization_servers":["`+l.issuer+`"]}`)
	})
	authority.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, fmt.Sprintf(`{"issuer":"%s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register","revocation_endpoint":"%[1]s/revoke","code_challenge_methods_supported":["S256"],
			"client_id_metadata_document_supported":true,"authorization_response_iss_parameter_supported":true}`, l.issuer))
	})
	authority.HandleFunc("POST /register", l.register)
	authority.HandleFunc("GET /authorize", l.authorize)
	authority.HandleFunc("POST /token", l.token)
	authority.HandleFunc("POST /revoke", func(_ http.ResponseWriter, req *http.Request) {
		l.change(func() { l.revoked = append(l.revoked, req.PostFormValue("token")) })
	})
	return l
}

func (l *lockedServer) change(edit func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	edit()
}

func (l *lockedServer) requestsFor(grantType string) (count int) {
	l.change(func() { count = l.grants[grantType] })
	return count
}

// secrets returns every token and client secret so far.
func (l *lockedServer) secrets() (all []string) {
	l.change(func() { all = append(slices.Clone(l.issued), "our-secret") })
	return all
}

func (l *lockedServer) hasLiveToken() (live bool) {
	l.change(func() {
		for _, end := range l.access {
			live = live || time.Now().Before(end)
		}
	})
	return live
}

func (l *lockedServer) guard(w http.ResponseWriter, req *http.Request) {
	token, given := strings.CutPrefix(req.Header.Get("Authorization"), "Bearer ")
	var valid bool
	l.change(func() {
		if valid = time.Now().Before(l.access[token]); given && !valid {
			l.refusals++
		}
	})
	if !valid {
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="http://`+req.Host+`/about", scope="vms:read"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	l.ServeHTTP(w, req)
}

func (l *lockedServer) register(w http.ResponseWriter, req *http.Request) {
	var asked struct {
		RedirectURIs    []string `json:"redirect_uris"`
		ApplicationType string   `json:"application_type"`
	}
	assert.NoError(l.t, json.UnmarshalRead(req.Body, &asked))
	assert.Len(l.t, asked.RedirectURIs, 1)
	assert.NotEmpty(l.t, asked.ApplicationType)
	id, secret := "client-"+rand.Text(), "secret-"+rand.Text()
	l.change(func() { l.clients[id], l.issued = secret, append(l.issued, secret) })
	writeJSON(w, `{"client_id":"`+id+`","client_secret":"`+secret+`"}`)
}

// authorize consents at once.
func (l *lockedServer) authorize(w http.ResponseWriter, req *http.Request) {
	asked, code := req.URL.Query(), rand.Text()
	assert.Equal(l.t, []string{"code", "S256", l.resource}, []string{asked.Get("response_type"), asked.Get("code_challenge_method"), asked.Get("resource")})
	l.change(func() { l.codes[code] = asked })
	answer := url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {l.issuer}}
	http.Redirect(w, req, asked.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (l *lockedServer) token(w http.ResponseWriter, req *http.Request) {
	grantType := req.PostFormValue("grant_type")
	var wait func()
	l.change(func() { wait, l.grants[grantType] = l.beforeToken, l.grants[grantType]+1 })
	if wait != nil {
		wait()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if l.outage {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if refusal := l.refusal(req); refusal != "" {
		w.WriteHeader(http.StatusBadRequest)
		writeJSON(w, `{"error":"`+refusal+`"}`)
		return
	}
	access := "access-" + rand.Text()
	l.access, l.refresh = map[string]time.Time{access: time.Now().Add(time.Duration(l.lifetime) * time.Second)}, ""
	if l.issued = append(l.issued, access); grantType != "client_credentials" {
		l.refresh = "refresh-" + rand.Text()
		l.issued = append(l.issued, l.refresh)
	}
	writeJSON(w, fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer","expires_in":%d,"refresh_token":%q}`, access, l.lifetime, l.refresh))
}

func (l *lockedServer) refusal(req *http.Request) string {
	form := req.PostForm
	id, secret, basic := req.BasicAuth()
	if !basic {
		id = form.Get("client_id")
	}
	switch known, registered := l.clients[id]; {
	case secret != known || !registered && !strings.HasPrefix(id, "https://"):
		return "invalid_client"
	case form.Get("resource") != l.resource:
		return "invalid_target"
	}
	switch form.Get("grant_type") {
	case "authorization_code":
		asked := l.codes[form.Get("code")]
		delete(l.codes, form.Get("code"))
		if asked.Get("client_id") != id || asked.Get("redirect_uri") != form.Get("redirect_uri") ||
			asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) {
			return "invalid_grant"
		}
	case "refresh_token":
		if form.Get("refresh_token") != l.refresh {
			l.access, l.refresh = nil, ""
			return "invalid_grant"
		}
	}
	return ""
}
