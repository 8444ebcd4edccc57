package api_test

import (
	"net/url"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
)

func TestNoTimeBreaksAReply(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	owner.register("lab")
	owner.post("O/agents", `{"name":"bot","servers":[]}`).expect(201)
	const policy, draft = "O/servers/lab/policy", `{"default":"allow","rate_limit":"1/day"}`
	whole := func(request string, r response) {
		assert.Less(t, r.status, 500, request)
		assert.True(t, r.body == "" || jsontext.Value(r.body).IsValid(), "%s: %s", request, r.body)
	}

	times := []string{
		"", "0000-01-01T00:00:00Z", "0000-01-01T00:00:00+23:59", "0000-01-01T00:00:01Z", "0001-01-01T00:00:00Z", "1969-12-31T23:59:59Z",
		"2030-01-01T00:00:00+24:00", "9999-12-31T00:00:00Z", "9999-12-31T23:59:59.999999999Z", "9999-12-31T23:59:59-23:59",
	}
	for _, until := range times {
		for _, since := range times {
			query := "?" + url.Values{"since": {since}, "until": {until}}.Encode()
			for _, path := range []string{"O/audit", "O/audit/export", "O/audit/stats", policy + "/suggestion"} {
				whole(path+query, owner.get(path+query))
			}
			whole("days"+query, owner.get("O/audit/stats"+query+"&step=day"))
			whole("replay"+query, owner.post(policy+"/replay"+query, draft))
		}
		whole("explain "+until, owner.post(policy+"/explain", object("agent", "bot", "tool", "a", "time", until,
			"source", "tools: {a: {action: allow, when: 'now.getHours() > 1'}}")))
		whole("new token "+until, owner.post("O/tokens", object("name", "ci", "expires_at", until)))
		whole("new agent "+until, owner.post("O/agents", `{"name":"new","servers":[],"expires_at":"`+until+`"}`))
		whole("expiry "+until, owner.patch("O/agents/bot", object("expires_at", until)))
		whole("agents "+until, owner.get("O/agents"))
	}
	assert.Empty(t, d.log.String())

	owner.get("O/audit/stats?until=9999-12-31T23:59:59Z").refused(422, "invalid", "until")
	owner.get(policy+"/suggestion?until=0000-01-01T00:00:01Z").refused(422, "invalid", "since")
	owner.post(policy+"/replay?until=9999-12-31T23:59:59-01:00", draft).refused(422, "invalid", "until")
	owner.get("O/audit?until=9999-12-31T23:59:59Z").expect(200)
}
