package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

var (
	releaseName   = flag.String("release", "", "keep the recording in "+releasesDir+", under this name")
	releaseBinary = flag.String("release-binary", "", "the absolute path of a binary to record in place of this checkout's")
)

// TestRecordRelease also runs with no flag, so that the recorder still works when a release needs it.
func TestRecordRelease(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "release")
	if *releaseName == "" {
		t.Parallel()
	} else {
		dir = filepath.Join(releasesDir, *releaseName)
	}
	require.NoError(t, os.Mkdir(dir, 0o755), "a release is recorded once")
	t.Cleanup(func() {
		if t.Failed() {
			_ = os.RemoveAll(dir)
		}
	})
	require.True(t, t.Run("record", func(t *testing.T) {
		if current := toolgate; *releaseName != "" && *releaseBinary != "" {
			toolgate = func(testing.TB) string { return *releaseBinary }
			defer func() { toolgate = current }()
		}
		s := newMonitoredStack(t)
		writeFile(t, dir+"/surface.txt", strings.Join(s.surface(), "\n")+"\n")
		writeFile(t, dir+"/openapi.json", s.openAPI())
		writeFile(t, dir+"/migrations.sha256", strings.Join(migrationSums(t), "\n")+"\n")
		recordState(t, dir)
	}))
	t.Run("open", func(t *testing.T) { readRelease(t, dir).openServices(t) })
}

// labPolicies are the history of the server lab. Between them they use every key and every way of writing one.
var labPolicies = []string{
	`{"default": "require_approval", "mode": "shadow", "on_change": "warn", "hide": "hidden", "tools": {"pve_list_vms": "deny"}}`,
	`# As people type it.
version: "1"
default: DENY
rate_limit: [10 per hour per agent, 10/90s]
tools:
  by_agent: &slow {action: rate-limit, agents: bot, rate_limit: {max: "10", window: 2 weeks, per: Agent}}
  by_server: *slow
  by_session: {<<: *slow, rate_limit: {max: 1e3, window: 60}}
  pve_delete_vm: Require-Approval
`,
	`version: 1
default: deny
mode: enforce
on_change: block
hide: [hid*]
rate_limit: {max: 2, window: 10m, per: server, cost: "has(args.weight) ? args.weight : 0"}
tools:
  pve_list_vms: allow
  reworded: allow
  pve_delete_vm: {action: require_approval, reason: Deleting is for good., approval: {hold: 0s, expires: 15m}}
  by_session: {action: allow, rate_limit: 2/10m}
  by_agent: {action: rate_limit, rate_limit: [2/10m per agent, 100/day]}
  by_server: {action: allow, rate_limit: {max: 2, window: 600, per: server}}
  by_cost: {action: allow, rate_limit: {max: 0.5, window: 10m, per: agent, cost: args.amount}}
  "by_glob_?": {action: allow, rate_limit: 2/10m per agent}
  by_rule:
    - {when: "args.vmid < 200 || now.getFullYear() < 2000 && tool.severity == 'low'", action: deny, reason: Only from 200 up.}
    - {agents: [bo*, other], when: "agent.name != tool.name || tool.category == 'read'", action: allow, rate_limit: 2/10m per agent}
    - deny
categories:
  read: {action: allow, rate_limit: 2/10m per agent}
  write: deny
  execute: deny
  financial: deny
  destructive: require_approval
  unknown: deny
methods:
  "resources/*": deny
  resources/list: allow
  prompts/get: {action: deny, reason: Not reviewed.}
`,
}

func labTools() string {
	tools := strings.TrimSuffix(proxmoxTools, "]")
	for name := range strings.FieldsSeq("hidden reworded by_session by_agent by_server by_cost by_glob_a by_rule") {
		tools += `,{"name":"` + name + `","description":"Called ` + name + `.","inputSchema":{"type":"object"}}`
	}
	return tools + "]"
}

// countedCalls each have room for two in a count of their own, under the rule named.
var countedCalls = [][2]string{
	{callOf("by_session", "{}"), "tools.by_session"},
	{callOf("by_agent", "{}"), "tools.by_agent"},
	{callOf("by_server", "{}"), "tools.by_server"},
	{callOf("by_cost", `{"amount":0.25}`), "tools.by_cost"},
	{callOf("by_glob_a", "{}"), "tools.by_glob_?"},
	{callOf("by_rule", `{"vmid":200}`), "tools.by_rule[1]"},
	{callOf("pve_migrate_vm", "{}"), "categories.read"}, // by its override
	{callOf("pve_list_vms", `{"weight":1,"password":"masked"}`), "rate_limit"},
}

func expectedCalls() (calls []expectedCall) {
	for _, counted := range countedCalls {
		calls = append(calls, expectedCall{"bot", counted[0], "allowed"}, expectedCall{"bot", counted[0], "rate_limited " + counted[1]})
	}
	return append(calls, []expectedCall{
		{"bot", estateCall("2"), "allowed"},
		{"bot", estateCall("3"), "denied"},
		{"bot", callOf("hidden", "{}"), unknownTool},
		{"bot", callOf("reworded", "{}"), unknownTool},
		{"bot", callOf("by_rule", `{"vmid":100}`), "denied tools.by_rule[0]"},
		{"oncall", callOf("by_rule", `{"vmid":200}`), "denied tools.by_rule[2]"},
		{"oncall", callOf("by_agent", "{}"), "allowed"},
		{"oncall", callOf("by_server", "{}"), "rate_limited tools.by_server"},
		{"oncall", `{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"a"}}`, "error: Policy violation"},
	}...)
}

// recordState uses a binary as an organisation would, and dumps what it stored as a crash would leave it.
func recordState(t *testing.T, dir string) {
	remote, data := newRemotes(t), filepath.Join(openDir(t), "data")
	s := upStack(t, data)
	s.database = clusterURL(filepath.Join(data, folderCluster), folderDatabase)
	o := s.signUp(t)
	r := &release{
		Org: o.slug, Email: o.email, Login: o.token, APIToken: o.apiToken("owner"), Invitation: o.invite("viewer").text("token"),
		DemoPassword: s.api.await(`Password +(\S+)`), DemoKey: s.api.await(`(tga_\w+)`), Calls: expectedCalls(),
	}
	bot := r.addServers(o, remote)

	// The audit log gets calls that are in its counts, calls that are not yet, and calls that wait in Redis.
	o.decide(bot.ask(estateCall("2")), "approve", `{"note":"Go ahead."}`).expect(http.StatusOK)
	o.decide(bot.ask(estateCall("3")), "deny", `{"note":"In use."}`).expect(http.StatusOK)
	o.awaitDrain(3, 1)
	o.rest(http.MethodPut, "O/audit/settings", `{"retention_days":3650}`).expect(http.StatusOK)
	eventually(t, "retention has run", func() bool {
		return queryValue[bool](t, s.database, "SELECT bool_and(due_at > now() + '30 minutes') FROM schedule WHERE kind = 'audit-retention'")
	})
	remote.receiverDown.Store(true)
	hook := o.rest(http.MethodPost, "O/webhooks", `{"name":"ops","url":"http://`+remotesAddress+`/hook","events":["approval.requested"]}`).expect(http.StatusCreated)
	r.WebhookSecret, r.PendingApproval = hook.text("secret"), bot.ask(estateCall("1"))
	o.awaitDrain(4, 1)
	r.AuditHeads = submatches(`(?m)^(\S+)$`, s.operate(0, "audit", "verify"))
	eventually(t, "a delivery has failed", func() bool {
		return queryValue[bool](t, s.database, "SELECT bool_and(attempts > 0) FROM webhook_deliveries")
	})

	stall, err := s.superuser(t).Begin(t.Context())
	require.NoError(t, err)
	_, err = stall.Exec(t.Context(), "LOCK audit_log, audit_results IN EXCLUSIVE MODE")
	require.NoError(t, err)
	for _, counted := range countedCalls {
		require.Equal(t, "allowed", bot.post(counted[0]).message().outcome(), counted[0])
	}
	require.Equal(t, "rate_limited", bot.post(callOf("by_cost", `{"amount":0.5}`)).message().outcome())
	r.UpstreamSession = remote.lab.calls()[len(remote.lab.calls())-1].Header.Get("Mcp-Session-Id")
	require.NotEmpty(t, r.UpstreamSession)
	result := o.rest(http.MethodGet, "O", "").text("id") + `\",\"status`
	eventually(t, "the calls' results are in Redis", func() bool {
		return strings.Count(dumpRedis(t, folderRedisURL(data)), result) == len(countedCalls)
	})
	writeFile(t, dir+"/redis.txt", dumpRedis(t, folderRedisURL(data)))
	writeFile(t, dir+"/postgres.sql", dumpDatabase(t, s.database))
	r.Time = time.Now().UTC()
	copyOwnFiles(t, data, dir+"/data")
	require.NoError(t, stall.Rollback(t.Context()))

	o.awaitDrain(5+len(countedCalls), 1+len(countedCalls))
	r.recordAnswers(o, hook.text("id"))
	r.makeCalls(o)
	encoded, err := json.Marshal(r, json.Deterministic(true), jsontext.Multiline(true))
	require.NoError(t, err)
	writeFile(t, dir+"/release.json", string(encoded)+"\n")
}

// addServers sets up lab, which takes a fixed credential, and hosted, which takes OAuth. It returns bot in a session.
func (r *release) addServers(o *tenant, remote *remotes) *agent {
	locked := remote.locked
	o.rest(http.MethodPost, "O/servers", `{"slug":"hosted","url":"`+locked.resource+`","audit_arguments":"keys"}`).expect(http.StatusCreated)
	o.rest(http.MethodPost, "O/servers", `{"slug":"lab","url":"http://`+remotesAddress+`/lab?`+labQuery+`",
		"headers":{"Authorization":"`+estateCredential+`"},"connect_timeout":20,"call_timeout":60}`).expect(http.StatusCreated)
	r.Agents = map[string]string{}
	for name, servers := range map[string]string{"bot": `["lab"]`, "oncall": `["lab","hosted"]`} {
		r.Agents[name] = o.rest(http.MethodPost, "O/agents", `{"name":"`+name+`","servers":`+servers+`}`).expect(http.StatusCreated).text("key")
	}

	hosted := r.agent(o, "oncall", "hosted")
	o.setPolicy("hosted", "default: allow")
	locked.change(func() { locked.lifetime = 60 * 365 * 24 * 3600 }) // the end of a token is sealed with it
	const client = `{"client_id":"our-client","client_secret":"our-secret"}`
	hosted.connectUpstream(client)
	r.GrantAnswer = hosted.authorizeUpstream(client)
	locked.change(func() {
		r.ServerGrant.Access, r.ServerGrant.Refresh, r.GrantCodes = locked.issued[0], locked.refresh, locked.codes
	})

	oncall, member := r.agent(o, "oncall", "lab").switchOAuth("true"), o.admitMember("approver")
	oncall.assign(member)
	connected := oncall.connectedBy(member)
	r.ClientID, r.ClientTokens.Access, r.ClientTokens.Refresh = connected.id, connected.access, connected.refresh

	for i, policy := range labPolicies {
		o.setPolicy("lab", policy)
		if oncall.settle(); i == 0 {
			require.Equal(o.t, "allowed", connected.caller().outcome("pve_list_vms"), "in shadow mode")
		}
	}
	o.rest(http.MethodPut, "O/servers/lab/overrides/pve_migrate_vm", `{"category":"read","note":"Only plans it."}`).expect(http.StatusNoContent)
	reworded := strings.Replace(labTools(), "Called reworded.", "Changed.", 1)
	remote.lab.list(reworded, reworded)
	oncall.rescan()

	scan := start(o.t, nil, toolgate(o.t), "scan", "--json", remote.lab.URL)
	require.Zero(o.t, scan.wait())
	o.operate(0, "catalog", "publish", "--slug", "lab", writeFile(o.t, filepath.Join(o.t.TempDir(), "scan.json"), scan.output()))

	r.Session = r.agent(o, "bot", "lab").newSession().session
	return r.agent(o, "bot", "lab")
}

func (r *release) recordAnswers(o *tenant, webhook string) {
	day := r.Time.Truncate(24 * time.Hour)
	paths := strings.Fields(`O O/members O/invitations O/tokens O/agents O/connections O/webhooks O/servers
		O/servers/lab/tools O/servers/lab/tools/reworded O/servers/lab/policy/versions O/approvals O/approvals/settings
		O/audit O/audit/changes O/audit/settings /catalog/servers/lab`)
	paths = append(paths, "O/audit/stats?step=hour&since="+day.AddDate(0, 0, -1).Format(time.RFC3339)+"&until="+r.Time.Format(time.RFC3339Nano))
	for i := range len(labPolicies) + 1 {
		paths = append(paths, fmt.Sprint("O/servers/lab/policy/versions/", i+1))
	}
	r.Replies = map[string]any{}
	for _, path := range paths {
		r.Replies[path] = decode[any](o.rest(http.MethodGet, path, "").expect(http.StatusOK))
	}

	fill := strings.NewReplacer("{org}", r.Org, "{approval}", r.PendingApproval, "{call}", o.audit("")[0].ID, "{webhook}", webhook, "{invitation}", r.Invitation)
	r.Statuses = map[string]int{}
	for method, paths := range otherRoutes {
		for path := range strings.FieldsSeq(fill.Replace(paths)) {
			route := method + " " + path
			r.Statuses[route] = o.statusOf(route)
			require.NotContains(o.t, []int{http.StatusNotFound, http.StatusMethodNotAllowed}, r.Statuses[route], route)
		}
	}
}

// otherRoutes are those outside the OpenAPI document that a client, a balancer or a bookmark names.
var otherRoutes = map[string]string{
	http.MethodPost:   `/mcp/{org}/lab /oauth/{org}/lab/register /oauth/{org}/lab/token /oauth/{org}/lab/revoke`,
	http.MethodDelete: `/mcp/{org}/lab`,
	http.MethodOptions: `/oauth/{org}/lab/register /oauth/{org}/lab/token /oauth/{org}/lab/revoke
		/.well-known/oauth-protected-resource/mcp/{org}/lab /.well-known/oauth-authorization-server/mcp/{org}/lab`,
	http.MethodGet: `/healthz /readyz /api/v1/openapi.json /api/v1/docs /mcp/{org}/lab
		/.well-known/oauth-protected-resource/mcp/{org}/lab /.well-known/oauth-authorization-server/mcp/{org}/lab
		/ /favicon.ico /login /signup /account /invite/{invitation} /upstream-oauth/callback
		/catalog /catalog/servers/lab /catalog/servers/lab/tool?name=pve_list_vms /catalog/classify /catalog/export
		/o/{org} /o/{org}/add-server /o/{org}/servers /o/{org}/servers/lab /o/{org}/servers/lab/tool?name=pve_list_vms
		/o/{org}/servers/lab/policy /o/{org}/servers/lab/history /o/{org}/servers/lab/changes /o/{org}/servers/lab/record
		/o/{org}/servers/lab/connect /o/{org}/servers/lab/settings /o/{org}/servers/lab/authorize
		/o/{org}/activity /o/{org}/activity/{call} /o/{org}/activity/export /o/{org}/activity/changes /o/{org}/activity/changes/export
		/o/{org}/approvals /o/{org}/approvals/history /o/{org}/approvals/{approval} /o/{org}/agents /o/{org}/agents/bot
		/o/{org}/connections /o/{org}/members /o/{org}/tokens /o/{org}/webhooks /o/{org}/webhooks/{webhook} /o/{org}/settings`,
}
