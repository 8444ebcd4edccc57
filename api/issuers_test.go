package api_test

import (
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/control/plane"
	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
)

func TestIssuers(t *testing.T) {
	d, issuer := deploy(t), testenv.NewIssuer(t, httptest.NewServer)
	owner, other := d.signUp("acme"), d.signUp("other")
	entry := func(url, agent, claims string) string {
		return `{"issuer":"` + url + `","agent":"` + agent + `","claims":` + claims + `}`
	}
	for _, name := range []string{"bot", "ci"} {
		owner.post("O/agents", `{"name":"`+name+`","servers":[]}`).expect(201)
	}
	job := entry(issuer.URL, "bot", `{"sub":"job-*"}`)
	created := owner.post("O/issuers", job).expect(201)
	assert.Regexp(t, "/mcp/"+owner.org+"$", created.text("audience"))
	owner.post("O/issuers", entry(issuer.URL, "ci", `{"sub":"ci"}`)).expect(201)
	assert.Equal(t, []string{"ci", "bot"}, owner.column("O/issuers", "1", "agent"))
	assert.Equal(t, []string{"bot {sub:job-*}"}, owner.get("O/issuers?agent=bot").rows("items", "agent", "claims"))
	assert.Zero(t, issuer.Fetches.Load())

	viewer := owner.add("viewer", "viewer")
	before := d.dump()
	owner.post("O/issuers", job).refused(409, "already_exists", "claims")
	for _, url := range []string{"", "issuer", issuer.URL + "?a", issuer.URL + "/.well-known/openid-configuration", issuer.URL + `/\u0000`} {
		owner.post("O/issuers", entry(url, "bot", `{"sub":"a"}`)).refused(422, "invalid", "issuer")
	}
	for _, claims := range []string{`{}`, `{"sub":"*"}`, `{"aud":"a"}`} {
		owner.post("O/issuers", entry(issuer.URL, "bot", claims)).refused(422, "invalid", "claims")
	}
	owner.post("O/issuers", entry(issuer.URL, "bot", `{"sub":"a"},"ca_certificate":"none"`)).refused(422, "invalid", "ca_certificate")
	other.post("O/issuers", job).refused(422, "invalid", "agent")
	other.delete("O/issuers/"+created.text("id")).refused(404, "not_found")
	viewer.post("O/issuers", job).refused(403, "forbidden")
	d.setQuota(model.IssuersResource, 2)
	owner.post("O/issuers", entry(issuer.URL, "bot", `{"sub":"a"}`)).overQuota(model.IssuersResource)
	d.restart(func(c *plane.Config) { c.Guard = newGuard(t, "") })
	owner.post("O/issuers", job).refused(422, "address_not_allowed", "issuer")
	assert.Equal(t, before, d.dump())

	owner.delete("O/issuers/" + created.text("id")).expect(204)
	assert.Equal(t, "issuer.deleted bot", owner.get("O/audit/changes").rows("items", "action", "target")[0])
	owner.delete("O/agents/ci").expect(204)
	assert.Empty(t, viewer.get("O/issuers").expect(200).items("items"))
}

func TestAnIssuerEntryDoesNotOutliveTheTokenThatMadeIt(t *testing.T) {
	owner, issuer := deploy(t).signUp("acme"), testenv.NewIssuer(t, httptest.NewServer)
	owner.post("O/agents", `{"name":"bot","servers":[]}`).expect(201)
	brief := owner.with(owner.post("O/tokens", object("name", "brief", "expires_at", time.Now().Add(time.Hour).Format(time.RFC3339))).expect(201).text("token"))
	brief.post("O/issuers", `{"issuer":"`+issuer.URL+`","agent":"bot","claims":{"sub":"a"}}`).refused(403, "forbidden", "agent")
}
