package api_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/control/plane"
)

// failOn answers 500 to each request whose body holds text.
func failOn(text string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !strings.Contains(string(body), text) {
			return false
		}
		w.WriteHeader(http.StatusInternalServerError)
		return true
	}
}

func TestOnlyACompleteScanRemovesTools(t *testing.T) {
	owner := deploy(t).signUp("acme")
	lab := newMCPServer(t, "b", "c", "d", "e", "f")
	server := owner.post("O/servers", object("slug", "lab", "url", lab.URL)).expect(201)
	assert.Equal(t, "https://mcp.example.com/mcp/acme/lab", server.text("proxy_url"))
	assert.Equal(t, "5", server.raw("scan", "tools"))
	assert.Equal(t, toolSchema, owner.get("O/servers/lab/tools").items("items")[0].raw("input_schema"))

	rescan := func(status string, tools ...string) {
		t.Helper()
		server := owner.post("O/servers/lab/scan", "").expect(200)
		assert.Equal(t, status, server.text("scan", "status"))
		assert.Equal(t, "lab", server.text("profile", "name"))
		assert.Equal(t, tools, owner.column("O/servers/lab/tools", "2", "name"))
	}
	lab.RemoveTools("f")
	lab.addTool("a")
	lab.interceptWith(failOn(""))
	rescan("failed", "b", "c", "d", "e", "f")
	lab.interceptWith(failOn(`"cursor"`))
	rescan("incomplete", "a", "b", "c", "d", "e", "f")
	lab.interceptWith(nil)
	rescan("ok", "a", "b", "c", "d", "e")
	lab.RemoveTools("a", "b", "c", "d", "e")
	rescan("ok")
}

func TestRegistering(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	broken := newMCPServer(t)
	broken.interceptWith(failOn(""))
	assert.Contains(t, owner.post("O/servers", object("slug", "broken", "url", broken.URL)).expect(201).text("scan", "error"), "500")
	owner.register("another")
	assert.Equal(t, []string{"another", "broken"}, owner.column("O/servers", "1", "slug"))

	before := d.dump()
	owner.post("O/servers", object("slug", "broken", "url", broken.URL)).refused(409, "already_exists", "slug")
	owner.post("O/servers", object("slug", "Not a slug", "url", broken.URL)).refused(422, "invalid", "slug")
	owner.post("O/servers", object("slug", "new", "url", "npx a-server")).refused(422, "invalid", "url")
	owner.post("O/servers", object("slug", "new", "url", broken.URL+"?key=***")).refused(422, "invalid", "url")
	owner.patch("O/servers/broken", `{"headers":{"Host":"x"}}`).refused(422, "invalid", "headers")
	d.restart(func(c *plane.Config) { c.Guard = newGuard(t, "") })
	blocked := owner.post("O/servers", object("slug", "new", "url", broken.URL)).refused(422, "address_not_allowed", "url")
	assert.Contains(t, blocked.text("detail"), "TOOLGATE_ALLOW_NETWORKS")
	owner.patch("O/servers/another", object("url", broken.URL)).refused(422, "address_not_allowed", "url")
	assert.Equal(t, before, d.dump())

	owner.delete("O/servers/broken").expect(204)
	owner.get("O/servers/broken/tools").refused(404, "not_found")
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	first, second := newMCPServer(t), newMCPServer(t)
	var replies string
	save := func(r response) response {
		replies += r.body
		return r
	}
	const query, masked = "?key=SECRET1&SECRET2&SECRET3==&key=SECRET4", "?key=***&***&***&key=***"
	server := save(owner.post("O/servers", `{"slug":"lab","url":"`+first.URL+query+`","headers":{"X-Api-Key":"SECRET5"}}`)).expect(201)
	assert.Equal(t, first.URL+masked, server.text("url"))
	assert.JSONEq(t, `["X-Api-Key"]`, server.raw("header_names"))

	save(owner.patch("O/servers/lab", object("url", first.URL+"/v2"+masked+"&new=1"))).expect(200)
	assert.Equal(t, []string{query[1:] + "&new=1", "SECRET5"}, first.credentials())
	save(owner.patch("O/servers/lab", `{"headers":{"X-Api-Key":"SECRET6"}}`)).expect(200)
	assert.Equal(t, []string{query[1:] + "&new=1", "SECRET6"}, first.credentials())

	first.interceptWith(failOn(""))
	save(owner.post("O/servers/lab/scan", "")).expect(200)
	save(owner.patch("O/servers/lab", `{"headers":{"X-Api-Key":["SECRET7"]}}`)).expect(422)
	save(owner.patch("O/servers/lab", `{"headers":{"X-Api-Key":"SECRET8"`)).expect(400)
	assert.NotContains(t, replies+owner.get("O/servers").body+owner.get("O/audit/changes").body+d.dump()+d.log.String(), "SECRET")

	server = owner.patch("O/servers/lab", object("url", second.URL+masked+"&given=anew")).expect(200)
	assert.Equal(t, []string{"given=anew", ""}, second.credentials())
	assert.Equal(t, "[]", server.raw("header_names"))
}

func TestCredentialsUnderAnotherKeyCanBeGivenAgain(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	lab := newMCPServer(t)
	owner.post("O/servers", object("slug", "lab", "url", lab.URL+"?key=old")).expect(201)
	d.restart(func(c *plane.Config) { c.Keys = newKeys(t) })
	owner.get("O").expect(401)
	owner = owner.with(owner.logIn(owner.email, password).text("token"))

	assert.Equal(t, "true", owner.get("O/servers/lab").expect(200).raw("credentials_unreadable"))
	owner.post("O/servers/lab/scan", "").refused(409, "conflict")
	assert.NotContains(t, owner.patch("O/servers/lab", object("url", lab.URL+"?key=new")).expect(200).body, "credentials_unreadable")
}

func TestAScanHoldsNoLockAndOverwritesNoChange(t *testing.T) {
	owner := deploy(t).signUp("acme")
	old, next := newMCPServer(t, "old"), newMCPServer(t, "next")
	owner.post("O/servers", object("slug", "lab", "url", old.URL)).expect(201)
	var once sync.Once
	old.interceptWith(func(http.ResponseWriter, *http.Request) bool {
		once.Do(func() { assert.Equal(t, 200, owner.patch("O/servers/lab", object("url", next.URL)).status) })
		return false
	})
	owner.post("O/servers/lab/scan", "").refused(409, "conflict")
	assert.Equal(t, []string{"next"}, owner.column("O/servers/lab/tools", "5", "name"))
}
