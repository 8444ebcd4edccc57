package proxy

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

func (f *fixture) refuse(c call, refusal *Refusal) *httptest.ResponseRecorder {
	out, w := newOut("")
	f.refuser.refuse(f.t.Context(), c, refusal, out)
	return w
}

func TestARefusalIsWrittenInItsForm(t *testing.T) {
	f := newFixture(t, "default: allow")
	c := f.call(callOf("list_vms", "{}"))

	w := f.refuse(c, toolError(audit.RateLimited, "tools.list_vms", "Too many.").retryIn(1001*time.Millisecond))
	assert.Equal(t, http.StatusOK, w.Code)
	assert.Equal(t, `{"jsonrpc":"2.0","id":1,"result":{"isError":true,"content":[{"type":"text","text":`+
		`"Rate limit reached: list_vms did not run. Too many. Try again in 2 s."}],"_meta":{"toolgate/decision":`+
		`{"outcome":"rate_limited","reason":"Too many.","rule":"tools.list_vms","call_id":"`+c.msg.callID.String()+`","retry_after":2}}}}`, w.Body.String())

	w = f.refuse(c, tooManyRequests("Too many.", 0))
	assert.Equal(t, http.StatusTooManyRequests, w.Code)
	assert.Equal(t, "1", w.Header().Get("Retry-After"))
	assert.Equal(t, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"Too many."}}`, w.Body.String())

	assert.Equal(t, "Gone.", f.refuse(c, plainError(http.StatusNotFound, "Gone.")).Body.String())
}

func TestARefusalIsRecordedOnceIfItHasAnOutcome(t *testing.T) {
	f := newFixture(t, "default: allow")
	c := f.call(callOf("list_vms", `{"node":"pve1"}`), headerSessionName, "nightly")
	get := c
	get.msg = message{httpMethod: http.MethodGet}
	f.refuse(get, sessionLost().recordAs(audit.Invalid))
	f.refuse(c, serviceUnavailable("No outcome."))
	f.refuse(c, toolError(audit.Denied, "", "Admit has recorded it.").skipRecord())
	f.refuse(c, toolError(audit.Denied, "a rule", "A reason."))

	assert.Len(t, f.observer.reports, 2)
	assert.Equal(t, []audit.Call{{
		ID: c.msg.callID, OrgID: c.org.ID, ServerID: c.route.server.ID, Server: "pve", AgentID: c.agent.ID, Agent: "bot", Session: "named:nightly",
		Method: wire.MethodToolsCall, Tool: "list_vms", Outcome: audit.Denied, Rule: "a rule", Reason: "A reason.", PolicyVersion: 1,
		Arguments: jsontext.Value(`{"node":"pve1"}`), Kept: model.KeepRedacted,
	}}, f.gate.records)

	f.gate.err = errDown
	assert.Contains(t, f.refuse(c, toolError(audit.Denied, "", "Refused all the same.")).Body.String(), "Refused all the same.")
}
