package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
)

// trust lets an issuer's workloads act as the agent, and returns the entry's path.
func (a *agent) trust(issuer *testenv.Issuer, claims string) string {
	a.t.Helper()
	created := a.rest(http.MethodPost, "O/issuers", `{"issuer":"`+issuer.URL+`","agent":"`+a.name+`","claims":`+claims+`}`).expect(http.StatusCreated)
	assert.Equal(a.t, a.audience(), created.text("audience"))
	a.settle()
	return "O/issuers/" + created.text("id")
}

func (o *tenant) audience() string { return namedProxy + "/mcp/" + o.slug }

// asWorkload returns the agent with a token in place of its key.
func (a *agent) asWorkload(issuer *testenv.Issuer, claims jwt.MapClaims) *agent {
	job := *a
	job.key = issuer.Sign(a.audience(), claims)
	return &job
}

func TestAWorkloadUsesItsOwnToken(t *testing.T) {
	t.Parallel()
	s, upstream := newOAuthStack(t, 2), newRecorder(t)
	run := func(name string, test func(*testing.T, *agent, *testenv.Issuer)) {
		t.Run(name, func(t *testing.T) {
			a, issuer := s.signUp(t).protect(upstream.URL, "default: allow"), testenv.NewIssuer(t, httptest.NewServer)
			a.trust(issuer, `{"sub":"job-*"}`)
			test(t, a, issuer)
		})
	}
	job := jwt.MapClaims{"sub": "job-1"}

	run("at each of the organisation's URLs, within the agent's grants", func(t *testing.T, a *agent, issuer *testenv.Issuer) {
		a.rest(http.MethodPost, "O/toolsets", `{"slug":"set","members":[{"server":"`+a.server+`"}]}`).expect(http.StatusCreated)
		ungranted := a.protect(upstream.URL, "default: allow")
		for endpoint, prefix := range map[string]string{a.server: "", "set": a.server + "_", "": a.server + "_"} {
			caller := a.asWorkload(issuer, job)
			caller.server = endpoint
			result, err := caller.connect(nil).CallTool(t.Context(), &mcp.CallToolParams{Name: prefix + "pve_list_vms"})
			require.NoError(t, err, endpoint)
			assert.False(t, result.IsError, endpoint)
		}
		a.awaitAudit(3, "outcome=allowed")
		assert.EqualValues(t, 1, issuer.Fetches.Load())
		ungranted.asWorkload(issuer, job).post(listTools).expect(http.StatusForbidden)
		for _, call := range upstream.calls() {
			assert.Empty(t, call.Header.Get("Authorization"), "the token stays with Toolgate")
		}
	})

	run("what no entry takes is refused, and asks no issuer", func(t *testing.T, a *agent, issuer *testenv.Issuer) {
		stranger, other := testenv.NewIssuer(t, httptest.NewServer), s.signUp(t).protect(upstream.URL, "default: allow")
		for says, caller := range map[string]*agent{
			"Check its iss":        a.asWorkload(stranger, job),
			"its claims":           a.asWorkload(issuer, jwt.MapClaims{"sub": "other"}),
			"of this organisation": other.asWorkload(issuer, job),
			"its audience must be": a.asWorkload(issuer, jwt.MapClaims{"sub": "job-1", "aud": other.audience()}),
			"it has expired":       a.asWorkload(issuer, jwt.MapClaims{"sub": "job-1", "exp": time.Now().Unix() - 1}),
			"it has no exp":        a.asWorkload(issuer, jwt.MapClaims{"sub": "job-1", "exp": nil}),
		} {
			assert.Contains(t, caller.post(listTools).expect(http.StatusUnauthorized).body, says)
		}
		assert.Zero(t, issuer.Fetches.Load()+stranger.Fetches.Load())
	})

	run("forged tokens are refused with few fetches, and a new key works", func(t *testing.T, a *agent, issuer *testenv.Issuer) {
		forged := a.asWorkload(testenv.NewIssuer(t, httptest.NewServer), jwt.MapClaims{"sub": "job-1", "iss": issuer.URL})
		began := time.Now()
		var calling sync.WaitGroup
		for range 100 {
			calling.Go(func() { assert.Equal(t, http.StatusUnauthorized, forged.post(listTools).status) })
		}
		calling.Wait()
		assert.LessOrEqual(t, issuer.Fetches.Load(), 2+int32(time.Since(began)/(5*time.Second)))

		for range 2 {
			assert.Equal(t, "allowed", a.on(1).asWorkload(issuer, job).outcome("pve_list_vms"))
			issuer.Rotate()
		}
	})

	run("a token that matches two entries is refused", func(t *testing.T, a *agent, issuer *testenv.Issuer) {
		a.newAgent(a.server).trust(issuer, `{"kubernetes.io/namespace":"prod"}`)
		both := a.asWorkload(issuer, jwt.MapClaims{"sub": "job-1", "kubernetes.io": map[string]string{"namespace": "prod"}})
		assert.Contains(t, both.post(listTools).expect(http.StatusUnauthorized).body, "more than one")
		assert.Equal(t, "allowed", a.asWorkload(issuer, job).outcome("pve_list_vms"))
	})

	run("an issuer that is down is no fault of the token", func(t *testing.T, a *agent, issuer *testenv.Issuer) {
		issuer.Intercept.Store(new(http.HandlerFunc(http.NotFoundHandler().ServeHTTP)))
		assert.Contains(t, a.asWorkload(issuer, job).post(listTools).expect(http.StatusServiceUnavailable).body, "status 404")
	})
}

// Not parallel, since it keeps time.
func TestAWorkloadsStreamEndsWithItsEntryOrItsAgent(t *testing.T) {
	s, upstream, issuer := newOAuthStack(t, 1), newRecorder(t), testenv.NewIssuer(t, httptest.NewServer)
	quietStream, _ := holdOpen()
	org := s.signUp(t)
	for _, deleted := range []string{"entry", "agent"} {
		a := org.protect(upstream.URL, "default: allow")
		upstream.on(http.MethodGet, quietStream)
		path := a.trust(issuer, `{"sub":"job"}`)
		if deleted == "agent" {
			path = "O/agents/" + a.name
		}
		job := a.asWorkload(issuer, jwt.MapClaims{"sub": "job"}).newSession()
		listening := job.listen(http.MethodGet, "")
		a.rest(http.MethodDelete, path, "").expect(http.StatusNoContent)
		began := time.Now()
		listening.rest()
		job.post(listTools).expect(http.StatusUnauthorized)
		t.Log("without its", deleted, "the stream ended within", time.Since(began))
		assert.Less(t, time.Since(began), time.Second)
	}
}

func TestAWorkloadsWarmCallNeedsNeitherPostgreSQLNorItsIssuer(t *testing.T) {
	t.Parallel()
	database, issuer := testenv.PostgresServer(t), testenv.NewIssuer(t, httptest.NewServer)
	a := newStackOn(t, database.URL, 1, "TOOLGATE_PROXY_URL="+namedProxy).signUp(t).protect(newRecorder(t).URL, "default: allow")
	a.trust(issuer, `{"sub":"job-*"}`)
	require.Equal(t, "allowed", a.asWorkload(issuer, jwt.MapClaims{"sub": "job-1"}).outcome("pve_list_vms"))
	database.Stop()
	issuer.Close()
	assert.Equal(t, "allowed", a.asWorkload(issuer, jwt.MapClaims{"sub": "job-2"}).outcome("pve_list_vms"))
}

func TestWorkloadsInTheDashboard(t *testing.T) {
	t.Parallel()
	a, issuer := newOAuthStack(t, 1).signUp(t).protect(newRecorder(t).URL, "default: allow"), testenv.NewIssuer(t, httptest.NewServer)
	b := a.browse()
	b.expectFault("422")
	b.visit("/o/" + a.slug + "/agents/" + a.name)
	b.press("Add a workload")
	b.fill("issuer", issuer.URL)
	b.fill("claims", "sub = *")
	b.press("Add workload")
	b.see("would match anyone's sub")
	b.inspect("add-workload")
	b.fill("claims", "sub = <b>job</b>\n\nref = refs/heads/*")
	b.press("Add workload")
	b.see("sub = <b>job</b>")
	b.see(a.audience())
	b.inspect("workloads")
	a.settle()
	job := a.asWorkload(issuer, jwt.MapClaims{"sub": "<b>job</b>", "ref": "refs/heads/main"})
	assert.Equal(t, "allowed", job.outcome("pve_list_vms"))

	b.press("Remove")
	b.press("Remove")
	b.see("no longer taken")
	a.settle()
	job.post(listTools).expect(http.StatusUnauthorized)
}
