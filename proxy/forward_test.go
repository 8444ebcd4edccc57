package proxy

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

func (f *fixture) forward(c call) (audit.Result, *Refusal) {
	ticket, refusal := f.decideAndAdmit(c)
	require.Nil(f.t, refusal)
	out, _ := newOut("")
	return f.forwarder.forward(f.t.Context(), ticket, c, out)
}

func TestForwardSendsNothingThatItsTicketDoesNotCover(t *testing.T) {
	f := newFixture(t, "tools: {list_vms: allow}")
	c := f.call(callOf("delete_vm", "{}"))
	ofAnotherTool, _ := f.decideAndAdmit(f.call(callOf("list_vms", "{}")))
	ofADenial, err := f.gate.Admit(t.Context(), decisionRecord(c, policy.Decision{Action: policy.Deny}), nil, admit.Labelling{})
	require.NoError(t, err)
	elsewhere := decisionRecord(c, policy.Decision{Action: policy.Allow})
	elsewhere.ServerID = uuid.New()
	ofAnotherServer, err := f.gate.Admit(t.Context(), elsewhere, nil, admit.Labelling{})
	require.NoError(t, err)

	for name, ticket := range map[string]admit.Ticket{
		"none":              {},
		"an unrecorded one": admit.Unrecorded(c.route.server.ID, wire.MethodToolsCall),
		"a ping's":          admit.Unrecorded(c.route.server.ID, "ping"),
		"another tool's":    ofAnotherTool,
		"another server's":  ofAnotherServer.Ticket,
		"a denial's":        ofADenial.Ticket,
	} {
		out, _ := newOut("")
		_, refusal := f.forwarder.forward(t.Context(), ticket, c, out)
		assertRefusal(t, refusal, 500, "", "did not admit")
		assert.Empty(t, f.backend.requests, name)
	}
}

func TestForwardSendsTheServersCredentialAndNoneOfTheAgents(t *testing.T) {
	f := newFixture(t, "default: allow")
	body := callOf("list_vms", `{ "n": 9007199254740993 }`)
	result, refusal := f.forward(f.call(body, "Cookie", "a=b", "X-Other", "1", "Traceparent", "trace"))
	require.Nil(t, refusal)
	assert.Equal(t, audit.Result{Status: audit.Succeeded, HTTPStatus: 200}, result)
	sent := f.backend.requests[0]
	assert.Equal(t, body, string(sent.Body))
	assert.Equal(t, http.Header{"Traceparent": {"trace"}}, sent.Header)
	assert.Equal(t, "key=server-secret", sent.Credential.AddQuery(&url.URL{}).RawQuery)
}

func TestForwardSaysWhetherAFailedCallMayHaveRun(t *testing.T) {
	fails := func(err error) fakeBackend { return fakeBackend{before: func(context.Context) error { return err }} }
	for says, c := range map[string]struct {
		backend fakeBackend
		result  audit.Status
		status  int
	}{
		"it refused the connection.": {fails(&upstream.Error{Cause: "it refused the connection", NotSent: true}), audit.NotSent, 200},
		"The call may have run":      {fails(io.EOF), audit.Interrupted, 200},
		"and was not repeated":       {fakeBackend{status: 200, contentType: wire.TypeStream}, audit.Interrupted, 200},
		"it answered with HTTP 503.": {fakeBackend{status: 503}, audit.Failed, 503},
		"not well-formed JSON-RPC":   {fakeBackend{status: 200, contentType: "text/html", body: "<p>"}, audit.Failed, 502},
	} {
		f := newFixture(t, "default: allow")
		*f.backend = c.backend
		result, refusal := f.forward(f.call(callOf("list_vms", "{}")))
		assertRefusal(t, refusal, c.status, "", says)
		assert.Equal(t, c.result, result.Status, says)
	}
}

func TestARelayEndsWithItsGrantAndGetsNoSecondRecord(t *testing.T) {
	f := newFixture(t, "default: allow")
	f.backend.before = func(ctx context.Context) error {
		f.backend.before = nil // a cancellation follows
		f.config.change(revokeGrant)
		<-ctx.Done()
		return ctx.Err()
	}
	assert.Equal(t, http.StatusForbidden, f.post(callOf("list_vms", "{}")).Code)
	assert.Len(t, f.gate.records, 1)
	assert.Len(t, f.observer.reports, 1)
}
