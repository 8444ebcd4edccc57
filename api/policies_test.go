package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/policy"
)

const (
	policyPath = "O/servers/lab/policy"
	rulesPath  = "O/servers/lab/rules/"
	commented  = "# Reviewed.\ntools:\n  list: allow # harmless\n"
)

func TestPolicyInEitherFormat(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	owner.register("lab")
	assert.Contains(t, owner.get(policyPath, "Accept", "application/yaml").expect(200).body, "on_change: block")

	for i, contentType := range []string{"application/yaml", "text/x-yaml; charset=utf-8", "Application/X-YAML", ""} {
		saved := owner.do("PUT", policyPath, commented, "Content-Type", contentType).expect(200)
		assert.Equal(t, fmt.Sprint(i+2), saved.raw("version"))
	}
	for accept, want := range map[string]string{
		"": "application/json", "*/*": "application/json", "application/json, application/yaml;q=0.5": "application/json",
		"text/yaml": "application/yaml", "application/json;q=0.1, application/yaml": "application/yaml",
	} {
		got := owner.get(policyPath, "Accept", accept).expect(200)
		assert.Equal(t, want, got.header.Get("Content-Type"), accept)
		assert.Equal(t, `"5"`, got.header.Get("ETag"))
	}
	assert.Equal(t, commented, owner.get(policyPath, "Accept", "text/yaml").body)

	owner.add("admin", "admin").do("PUT", policyPath, `{"default":"allow"}`).expect(200)
	assert.JSONEq(t, `{"default":"allow"}`, owner.get(policyPath).body)
	assert.Equal(t, "{acme@example.com,admin@example.com}", d.query("SELECT array_agg(author ORDER BY version) FROM policy_versions WHERE version > 4"))
}

func TestABadPolicyChangesNothing(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	owner.register("lab")
	before := d.dump()
	put := func(text string) response {
		return owner.do("PUT", policyPath, text, "Content-Type", "application/yaml")
	}

	wrong := put("default: maybe\ntools:\n  a: {action: sometimes}\n").refused(422, "invalid_policy", "default", "tools.a.action")
	assert.Equal(t, "3", wrong.items("errors")[1].raw("line"))
	put("# nul \x00\ndefault: allow").refused(422, "invalid_policy")
	put("").refused(400, "malformed")
	put(strings.Repeat("#", policy.MaxSize+1)).refused(413, "too_large")
	owner.do("PUT", policyPath, commented, "Content-Type", "application/x-www-form-urlencoded").refused(415, "unsupported_media_type")
	owner.do("PUT", rulesPath+"a", `{"action":"sometimes"}`).refused(422, "invalid_policy")
	owner.do("PUT", rulesPath+"a", `{"action":`).refused(422, "invalid_policy")
	owner.do("PUT", rulesPath+"a%00", `"allow"`).refused(422, "invalid", "tool")
	owner.delete(rulesPath+"absent").refused(404, "not_found")
	for _, stale := range []string{`"2"`, `"one"`, `"0", "7"`} {
		owner.do("PUT", policyPath, "{}", "If-Match", stale).refused(412, "stale_version")
		owner.do("PUT", rulesPath+"a", `"allow"`, "If-Match", stale).refused(412, "stale_version")
	}
	assert.Equal(t, before, d.dump())
}

func TestRules(t *testing.T) {
	owner := deploy(t).signUp("acme")
	owner.register("lab")
	owner.do("PUT", policyPath, commented, "Content-Type", "application/yaml", "If-Match", `W/"1"`).expect(200)

	names := map[string]string{
		"get_*": "get_*", "a/b.c": "a/b.c", "x%2Fy": "x/y", "100%25": "100%", "p%2F%2541": "p/%41", "what%3F": "what?",
	}
	for path, name := range names {
		owner.do("PUT", rulesPath+path, `{"action":"deny","reason":"No."}`).expect(200)
		assert.Equal(t, "No.", owner.get(policyPath).text("tools", name, "reason"))
	}
	for path := range names {
		owner.delete(rulesPath + path).expect(200)
	}
	assert.Equal(t, commented, owner.get(policyPath, "Accept", "application/yaml").body)
}

func TestRacingEditsLoseNothing(t *testing.T) {
	owner := deploy(t).signUp("acme")
	owner.register("lab")
	assert.Equal(t, map[int]int{200: 1, 412: 7}, race(8, func(int) response { return owner.do("PUT", policyPath, "{}", "If-Match", `"1"`) }))
	assert.Equal(t, map[int]int{200: 8}, race(8, func(i int) response { return owner.do("PUT", fmt.Sprint(rulesPath, "t", i), `"allow"`) }))
	assert.Equal(t, 8, strings.Count(owner.get(policyPath).body, "allow"))
}
