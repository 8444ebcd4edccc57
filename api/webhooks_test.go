package api_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/plane"
)

// neverAnswers, as a receiver's status, makes it hold every request.
const neverAnswers = 0

type receiver struct {
	t      *testing.T
	URL    string
	status atomic.Int64
	posts  chan post
}

type post struct {
	response
	path string
}

func newReceiver(t *testing.T, status int64) *receiver {
	r := &receiver{t: t, posts: make(chan post, 200)}
	r.status.Store(status)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		status := int(r.status.Load())
		r.posts <- post{response{t: t, header: request.Header, body: string(body)}, request.URL.RequestURI()}
		if status == neverAnswers {
			<-request.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(listener.Close)
	r.URL = listener.URL
	return r
}

func (r *receiver) next() post {
	r.t.Helper()
	select {
	case got := <-r.posts:
		return got
	case <-time.After(20 * time.Second):
		require.FailNow(r.t, "the receiver got nothing")
		return post{}
	}
}

func (p post) verify(secret string) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(p.t, err)
	return verifier.Verify([]byte(p.body), p.header)
}

// runJobs starts the background work of one more process.
func (d *deployment) runJobs() (stop func()) {
	ctx, cancel := context.WithCancel(d.t.Context())
	var running sync.WaitGroup
	services := plane.New(d.config)
	running.Go(func() { services.RunJobs(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	d.t.Cleanup(stop)
	return stop
}

func (d *deployment) await(sql, want string) {
	d.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); d.query(sql) != want && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	require.Equal(d.t, want, d.query(sql), sql)
}

func (c client) addWebhook(url string, pairs ...string) (path string, created response) {
	c.t.Helper()
	created = c.post("O/webhooks", object(append(pairs, "name", "ops", "url", url)...)).expect(201)
	return "O/webhooks/" + created.text("id"), created
}

// toolChanger registers a server, and returns a function that has a new tool found on it.
func (c client) toolChanger() func(tool string) response {
	server := newMCPServer(c.t, "list")
	c.post("O/servers", object("slug", "lab", "url", server.URL)).expect(201)
	return func(tool string) response {
		server.addTool(tool)
		return c.post("O/servers/lab/scan", "")
	}
}

func TestManagingWebhooks(t *testing.T) {
	d := deploy(t)
	owner, r := d.signUp("acme"), newReceiver(t, 204)
	const secretPath = "/services/T0/very-secret?key=also-secret"
	path, created := owner.addWebhook(r.URL + secretPath)
	slackPath, slack := owner.addWebhook(r.URL+secretPath, "format", "slack")
	first := created.text("secret")
	assert.NotContains(t, slack.body, "secret")

	assert.Equal(t, "delivered", owner.post(path+"/test", "").expect(200).text("status"))
	got := r.next()
	assert.Equal(t, []string{secretPath, "webhook.test"}, []string{got.path, got.text("type")})
	require.NoError(t, got.verify(first))
	owner.post(slackPath+"/test", "").expect(200)
	assert.Contains(t, r.next().text("text"), "test from Toolgate")

	second := owner.post(path+"/rotate", "").expect(200).text("secret")
	third := owner.post(path+"/rotate", "").expect(200).text("secret")
	changed := owner.patch(path, `{"name":" new ","events":["tool.changed","tool.changed"]}`).expect(200)
	assert.Equal(t, []string{"new", `["tool.changed"]`, r.URL + "/***"}, []string{changed.text("name"), changed.raw("events"), changed.text("url")})
	owner.post(path+"/test", "")
	got = r.next()
	assert.Error(t, got.verify(first))
	assert.NoError(t, got.verify(second))
	assert.NoError(t, got.verify(third))
	owner.post(slackPath+"/rotate", "").refused(409, "conflict")

	closed := httptest.NewServer(nil)
	closed.Close()
	owner.patch(slackPath, object("url", closed.URL+secretPath)).expect(200)
	assert.Contains(t, owner.post(slackPath+"/test", "").text("error"), "refused the connection")
	assert.Equal(t, []string{"failed", "delivered"}, owner.column(slackPath+"/deliveries", "1", "status"))
	assert.Equal(t, []string{"new", "ops"}, owner.column("O/webhooks", "1", "name"))
	everything := d.dump() + d.log.String() + changed.body + owner.get("O/webhooks").body + owner.get(slackPath).body
	for _, secret := range []string{"very-secret", "also-secret", first[6:], third[6:]} {
		assert.NotContains(t, everything, secret)
	}

	for body, field := range map[string]string{
		`{"name":""}`: "name", `{"events":[]}`: "events", `{"events":["webhook.test"]}`: "events", `{"url":"ftp://127.0.0.1/"}`: "url",
		`{"url":"http://a:b@127.0.0.1/"}`: "url", `{"url":""}`: "url", object("url", changed.text("url")): "url",
	} {
		owner.patch(path, body).refused(422, "invalid", field)
	}
	owner.post("O/webhooks", object("name", "x", "url", r.URL, "format", "xml")).refused(422, "invalid", "format")
	owner.get(path+"/deliveries?cursor=abcd").refused(422, "invalid", "cursor")

	d.restart(func(c *plane.Config) { c.Keys = newKeys(t) })
	owner = owner.with(owner.logIn(owner.email, password).text("token"))
	assert.Equal(t, "true", owner.patch(path, `{"name":"kept"}`).expect(200).raw("unreadable"))
	assert.Contains(t, owner.post(path+"/test", "").text("error"), "another secret key")
	repaired := owner.patch(path, object("url", r.URL)).expect(200)
	owner.post(path+"/test", "")
	assert.NoError(t, r.next().verify(repaired.text("secret")))

	owner.delete(path).expect(204)
	owner.get(path).refused(404, "not_found")
	for range 15 {
		owner.addWebhook(r.URL)
	}
	owner.post("O/webhooks", object("name", "x", "url", r.URL)).refused(409, "conflict")
}

func TestWebhooksGoNowhereElse(t *testing.T) {
	d := deploy(t)
	owner, r := d.signUp("acme"), newReceiver(t, http.StatusTemporaryRedirect)
	path, _ := owner.addWebhook(r.URL)
	assert.Contains(t, owner.post(path+"/test", "").text("error"), "redirects are not followed")
	assert.Len(t, r.posts, 1)

	d.restart(func(c *plane.Config) { c.Guard = newGuard(t, "") })
	assert.Contains(t, owner.post(path+"/test", "").text("error"), "loopback address")
	assert.Len(t, r.posts, 1)
	owner.patch(path, object("url", r.URL)).refused(422, "address_not_allowed", "url")
}

func TestAnEventIsQueuedOnlyWithItsCause(t *testing.T) {
	d := deploy(t)
	owner, r := d.signUp("acme"), newReceiver(t, 200)
	wanted, _ := owner.addWebhook(r.URL)
	off, _ := owner.addWebhook(r.URL)
	other, _ := owner.addWebhook(r.URL)
	owner.patch(off, `{"enabled":false}`).expect(200)
	owner.patch(other, `{"events":["approval.decided"]}`).expect(200)
	d.signUp("rival").addWebhook(r.URL)
	addTool := owner.toolChanger()
	const queued = "SELECT count(*) FROM webhook_deliveries"

	d.exec("ALTER TABLE audit_log ADD CONSTRAINT broken CHECK (false) NOT VALID")
	addTool("drop").expect(500)
	assert.Equal(t, "0", d.query(queued))
	d.exec("ALTER TABLE audit_log DROP CONSTRAINT broken")
	addTool("drop").expect(200)
	addTool("drop").expect(200)
	assert.Equal(t, "1", d.query(queued))
	assert.Equal(t, []string{"pending"}, owner.column(wanted+"/deliveries", "9", "status"))

	owner.patch(wanted, `{"enabled":false}`).expect(200)
	assert.Equal(t, []string{"failed"}, owner.column(wanted+"/deliveries", "9", "status"))
}

func TestDeadReceiversHoldUpNobody(t *testing.T) {
	d := deploy(t)
	owner, dead, live := d.signUp("acme"), newReceiver(t, neverAnswers), newReceiver(t, 200)
	const deadHooks, events = 12, 6
	for range deadHooks {
		owner.addWebhook(dead.URL)
	}
	owner.addWebhook(live.URL)
	addTool := owner.toolChanger()
	stops := []func(){d.runJobs(), d.runJobs()}
	var tools []string
	for i := range events {
		addTool("tool" + strconv.Itoa(i)).expect(200)
		if i%3 == 2 {
			for range 3 {
				tools = append(tools, live.next().raw("data", "change", "tools"))
			}
		}
	}
	d.await("SELECT count(*) FROM webhook_deliveries WHERE status = 'delivered'", strconv.Itoa(events))
	assert.Equal(t, `["tool0"]["tool1"]["tool2"]["tool3"]["tool4"]["tool5"]`, strings.Join(tools, ""))
	assert.Empty(t, live.posts, "an event was sent twice")
	assert.Equal(t, "0", d.query("SELECT count(*) FROM webhook_deliveries WHERE error <> ''"), "the live one waited for a timeout")
	assert.Len(t, dead.posts, deadHooks, "each has one request in flight")

	// A process that shuts down hands its work on at once.
	for _, stop := range stops {
		stop()
	}
	dead.status.Store(200)
	d.runJobs()
	d.await("SELECT count(*) FROM webhook_deliveries WHERE status <> 'delivered'", "0")
}

func TestAShutdownAsATurnBeginsHandsItOn(t *testing.T) {
	d := deploy(t)
	owner, r := d.signUp("acme"), newReceiver(t, 200)
	owner.addWebhook(r.URL)
	owner.toolChanger()("tool").expect(200)
	obstacle, err := d.db.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = obstacle.Rollback(t.Context()) }()
	_, err = obstacle.Exec(t.Context(), "SELECT FROM webhooks FOR UPDATE")
	require.NoError(t, err)

	life, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	var running sync.WaitGroup
	running.Go(func() { d.services.RunJobs(life) })
	d.await("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'", "1")
	shutDown()
	require.NoError(t, obstacle.Rollback(t.Context()))
	running.Wait()

	assert.Equal(t, "true", d.query("SELECT due_at <= now() FROM schedule WHERE kind = 'webhook'"))
	d.runJobs()
	assert.Equal(t, `["tool"]`, r.next().raw("data", "change", "tools"))
}

func TestRetriesEndAndTheLogIsPruned(t *testing.T) {
	d := deploy(t)
	owner, r := d.signUp("acme"), newReceiver(t, 503)
	path, _ := owner.addWebhook(r.URL)
	addTool := owner.toolChanger()
	for _, tool := range []string{"a", "b", "c", "d"} {
		addTool(tool).expect(200)
	}
	d.exec(`UPDATE webhook_deliveries SET attempts = 12 WHERE event ~ '"a"';
		UPDATE webhook_deliveries SET attempts = 13 WHERE event ~ '"b"';
		UPDATE webhook_deliveries SET created_at = now() - interval '2 days' WHERE event ~ '"c"';
		UPDATE webhook_deliveries SET created_at = now() - interval '8 days' WHERE event ~ '"d"';
		INSERT INTO webhook_deliveries (org_id, webhook_id, id, event, status)
		SELECT org_id, id, lpad(to_hex(n), 32, '0')::uuid, '{}', 'delivered' FROM webhooks, generate_series(1, 1100) n`)
	d.runJobs()
	d.await("SELECT count(*) FROM webhook_deliveries", "999")
	assert.Equal(t, []string{"failed", "failed", "pending", "delivered"}, owner.column(path+"/deliveries", "200", "status")[:4])
	assert.Equal(t, "true", d.query("SELECT next_attempt_at > now() + interval '7 hours' FROM webhook_deliveries WHERE status = 'pending'"))

	owner.delete(path).expect(204)
	d.exec("UPDATE schedule SET due_at = now() WHERE kind = 'webhook'")
	d.await("SELECT count(*) FROM schedule WHERE kind = 'webhook'", "0")
}
