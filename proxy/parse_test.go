package proxy

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
)

func (f *fixture) parse(req *http.Request) (message, *Refusal) {
	body := f.parser.openBody(httptest.NewRecorder(), req)
	f.t.Cleanup(body.close)
	return f.parser.parse(req.Header, body, f.config.current().Quota)
}

func TestParseRefusesAndRecordsWhatIsInDoubt(t *testing.T) {
	f := newFixture(t, "default: allow")
	large, unannounced := strings.Repeat(" ", 2<<20)+ping, f.request(strings.Repeat(" ", 1<<20)+ping)
	unannounced.ContentLength = -1
	f.parser.maxBytes = 1 << 20
	for name, c := range map[string]struct {
		req    *http.Request
		status int
		says   string
	}{
		"text":                   {f.request(ping, "Content-Type", "text/plain"), 415, "must be application/json"},
		"gzip":                   {f.request(ping, "Content-Encoding", "gzip"), 415, "without Content-Encoding"},
		"a batch":                {f.request("[" + ping + "]"), 400, "one message a request"},
		"a header that differs":  {f.request(callOf("delete_vm", "{}"), wire.HeaderName, "list_vms"), 400, "Header mismatch"},
		"too large":              {f.request(large), 413, "TOOLGATE_MAX_REQUEST_BYTES"},
		"too large, unannounced": {unannounced, 413, "TOOLGATE_MAX_REQUEST_BYTES"},
	} {
		t.Run(name, func(t *testing.T) {
			msg, refusal := f.parse(c.req)
			assertRefusal(t, refusal, c.status, audit.Invalid, c.says)
			assert.NotZero(t, msg.callID)
		})
	}
}

func TestParseKeepsArgumentsOutOfARefusalsRecord(t *testing.T) {
	f := newFixture(t, "default: allow")
	_, refusal := f.parse(f.request(callOf("list_vms", `{"private":1,"private":2}`)))
	assertRefusal(t, refusal, 400, audit.Invalid, "private")
	assert.NotContains(t, refusal.reason, "private")
}

func TestParseHoldsABodysMemoryUntilItsRequestEnds(t *testing.T) {
	f := newFixture(t, "default: allow")
	large := strings.Repeat(" ", 1<<20) + ping
	for range 2 {
		assert.Equal(t, http.StatusOK, f.post(large).Code)
	}
	_, refusal := f.parse(f.request(large))
	require.Nil(t, refusal)
	_, refusal = f.parse(f.request(large))
	assertRefusal(t, refusal, 429, audit.RateLimited, "TOOLGATE_ORG_BODY_BYTES")
}
