package api_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/plane"
	"github.com/toolgate/toolgate/internal/model"
)

func (d *deployment) setQuota(resource model.Resource, quota int64) {
	d.restart(func(c *plane.Config) { c.Quotas[resource] = quota })
}

func (c client) used(resource model.Resource) int64 {
	c.t.Helper()
	for _, item := range c.get("O/usage").expect(200).items("items") {
		if item.text("resource") == string(resource) {
			assert.Equal(c.t, fmt.Sprint(c.config.Quotas[resource]), item.raw("quota"))
			used, err := strconv.ParseInt(item.raw("used"), 10, 64)
			require.NoError(c.t, err)
			return used
		}
	}
	require.FailNow(c.t, "the usage lacks "+string(resource))
	return 0
}

func (r response) overQuota(resource model.Resource) response {
	r.t.Helper()
	assert.Contains(r.t, r.refused(409, "over_quota").text("detail"), resource.Setting())
	return r
}

func TestCountsStopExactlyAtTheirQuotas(t *testing.T) {
	d := deploy(t)
	owner, other, url := d.signUp("acme"), d.signUp("other"), newMCPServer(t).URL
	for _, c := range []struct {
		resource       model.Resource
		body, pathWord string
	}{
		{model.ServersResource, `{"slug":"s%d","url":"` + url + `"}`, "slug"},
		{model.AgentsResource, `{"name":"a%d","servers":[]}`, "name"},
		{model.TokensResource, `{"name":"t%d"}`, "id"},
		{model.GroupsResource, `{"name":"g%d"}`, "name"},
		{model.InvitationsResource, `{"email":"p%d@example.com","role":"viewer"}`, "id"},
	} {
		path := "O/" + string(c.resource)
		add := func(n int) response { return owner.post(path, fmt.Sprintf(c.body, n)) }
		d.setQuota(c.resource, 3)
		assert.Equal(t, map[int]int{201: 3, 409: 3}, race(6, add), c.resource)
		add(7).overQuota(c.resource)
		other.post(path, fmt.Sprintf(c.body, 0)).expect(201)

		d.setQuota(c.resource, 2)
		assert.EqualValues(t, 3, owner.used(c.resource), "what is stored stays")
		for _, name := range owner.column(path, "10", c.pathWord)[:2] {
			add(7).overQuota(c.resource)
			owner.delete(path + "/" + name).expect(204)
		}
		add(7).expect(201)
	}
}

func TestAnAccountOwnsOnlySoManyOrganisations(t *testing.T) {
	d := deploy(t)
	d.setQuota(model.OrganizationsResource, 3)
	owner := d.signUp("acme").add("second", "owner")
	create := func(n int) response { return owner.post("/orgs", object("name", fmt.Sprint("org", n))) }
	assert.Equal(t, map[int]int{201: 2, 409: 4}, race(6, create))
	create(7).overQuota(model.OrganizationsResource)
	owner.post("O/leave", "").expect(204)
	create(7).expect(201)
}

func TestACatalogueTokenIsHeldToTheOperatorsCeiling(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	refusal := owner.post("O/tokens", `{"name":"a","scope":"catalog","quota":1000000000}`).refused(422, "invalid", "quota")
	assert.Contains(t, refusal.text("detail"), "TOOLGATE_QUOTA_CATALOG_REQUESTS")
	earlier := owner.with(owner.post("O/tokens", `{"name":"a","scope":"catalog","quota":1000000}`).expect(201).text("token"))

	d.setQuota(model.CatalogRequestsResource, 1)
	assert.Equal(t, "1", owner.post("O/tokens", `{"name":"b","scope":"catalog"}`).expect(201).raw("quota"))
	assert.Equal(t, "1", owner.get("O/tokens").items("items")[0].raw("quota"))
	earlier.get("/catalog/servers").expect(200)
	earlier.get("/catalog/servers").refused(429, "quota_exceeded")
}

func TestScansAreCounted(t *testing.T) {
	d := deploy(t)
	d.setQuota(model.ScansResource, 3)
	owner, server := d.signUp("acme"), newMCPServer(t, "list")
	owner.post("O/servers", object("slug", "lab", "url", server.URL)).expect(201)
	owner.patch("O/servers/lab", `{"headers":{"X-Api-Key":"old"}}`).expect(200)
	owner.post("O/servers/lab/scan", "").expect(200)
	assert.EqualValues(t, 3, owner.used(model.ScansResource))

	server.interceptWith(func(http.ResponseWriter, *http.Request) bool { return !assert.Fail(t, "the server was contacted") })
	assert.NotEmpty(t, owner.post("O/servers/lab/scan", "").overQuota(model.ScansResource).header.Get("Retry-After"))
	owner.post("O/servers", object("slug", "two", "url", server.URL)).overQuota(model.ScansResource)
	changed := owner.patch("O/servers/lab", `{"headers":{"X-Api-Key":"new"}}`).expect(200)
	assert.Equal(t, `["X-Api-Key"]`, changed.raw("header_names"), "a credential can still be replaced")
	assert.Contains(t, changed.text("scan", "error"), "TOOLGATE_QUOTA_SCANS")

	server.interceptWith(nil)
	d.exec("UPDATE organizations SET scan_hour = scan_hour - interval '1 hour'")
	owner.post("O/servers/lab/scan", "").expect(200)
	assert.EqualValues(t, 1, owner.used(model.ScansResource))
}

func TestAnOrganisationRunsFourScansAtOnce(t *testing.T) {
	d := deploy(t)
	owner, other, server := d.signUp("acme"), d.signUp("other"), newMCPServer(t)
	var begun atomic.Int64
	finish, statuses := make(chan struct{}), make(chan map[int]int)
	server.interceptWith(func(http.ResponseWriter, *http.Request) bool {
		begun.Add(1)
		<-finish
		return false
	})
	go func() {
		statuses <- race(6, func(n int) response {
			return owner.post("O/servers", object("slug", fmt.Sprint("s", n), "url", server.URL))
		})
	}()
	assert.Eventually(t, func() bool { return begun.Load() >= 4 }, time.Minute, 10*time.Millisecond)
	other.register("lab")
	assert.EqualValues(t, 4, begun.Load())
	close(finish)
	assert.Equal(t, map[int]int{201: 6}, <-statuses)
}

// conditions is a policy that denies a tool under so many conditions.
func conditions(count int, fallback string) string {
	return "default: " + fallback + "\ntools:\n  t:\n" + numbered(count, "  - {action: deny, when: args.a==%d}", "\n")
}

func (c client) savePolicy(server, policy string) response {
	return c.do("PUT", "O/servers/"+server+"/policy", policy, "Content-Type", "application/yaml")
}

func TestAnOrganisationsPoliciesHaveABudget(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	for _, slug := range []string{"a", "b", "c"} {
		owner.register(slug)
		owner.savePolicy(slug, "default: deny").expect(200)
	}
	owner.savePolicy("a", conditions(100, "deny")).expect(200)
	budget := owner.used(model.PolicyBytesResource)
	require.Greater(t, budget, int64(200_000))
	d.setQuota(model.PolicyBytesResource, budget)

	owner.savePolicy("b", conditions(100, "deny")).overQuota(model.PolicyBytesResource)
	owner.savePolicy("b", conditions(10, "allow")).overQuota(model.PolicyBytesResource)
	owner.do("PUT", "O/servers/b/rules/list", `"allow"`).overQuota(model.PolicyBytesResource)
	assert.Equal(t, budget, owner.used(model.PolicyBytesResource))
	owner.savePolicy("b", conditions(10, "deny")).expect(200) // it loosens nothing, and is within a quarter
	other := d.signUp("other")
	other.register("a")
	other.savePolicy("a", conditions(90, "allow")).expect(200)

	d.setQuota(model.PolicyBytesResource, 1000)
	owner.savePolicy("a", conditions(50, "allow")).expect(200) // it shrinks
	version := owner.savePolicy("a", "default: allow").expect(200).raw("version")
	owner.do("PUT", "O/servers/a/rules/delete_vm", `"deny"`).expect(200) // it is small, and stricter
	earlier, err := strconv.Atoi(version)
	require.NoError(t, err)
	owner.post("O/servers/a/policy/rollback", fmt.Sprintf(`{"version":%d}`, earlier-1)).overQuota(model.PolicyBytesResource)
}

func TestAFullPolicyHistoryTakesOnlyStricterVersionsAndLosesNone(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	owner.register("lab")
	d.setQuota(model.PolicyVersionsResource, 2)
	owner.savePolicy("lab", "default: deny").expect(200)
	owner.savePolicy("lab", "default: allow").overQuota(model.PolicyVersionsResource)
	for range 2 {
		owner.savePolicy("lab", "default: deny").expect(200)
	}
	owner.savePolicy("lab", "default: deny").overQuota(model.PolicyVersionsResource)
	assert.Equal(t, "{1,2,3,4}", d.query("SELECT array_agg(version ORDER BY version) FROM policy_versions"))

	d.setQuota(model.PolicyVersionsResource, 100)
	d.setQuota(model.PolicyHistoryBytesResource, owner.used(model.PolicyHistoryBytesResource))
	owner.savePolicy("lab", "default: allow").overQuota(model.PolicyHistoryBytesResource)
	owner.savePolicy("lab", "default: deny").expect(200)
}
