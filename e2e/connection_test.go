package e2e

import (
	"crypto/tls"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// certificateOf returns a test server's certificate as a JSON string of PEM.
func certificateOf(server *httptest.Server) string {
	return strconv.Quote(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
}

func (a *agent) updateServer(body string) response {
	a.t.Helper()
	updated := a.rest(http.MethodPatch, "O/servers/"+a.server, body).expect(http.StatusOK)
	a.settle()
	return updated
}

func TestServerSettings(t *testing.T) {
	listVMs := callOf("pve_list_vms", "{}")
	exempt := serverOnly{"HTTP/2 does not repeat a call": "its server resets a handshake too, so a toolset never gets to call it"}
	atBothURLs(t, "default: allow", exempt, map[string]func(*testing.T, *agent, *recorder){
		"the off switch": func(t *testing.T, a *agent, upstream *recorder) {
			script, closed := holdOpen(event(progress))
			upstream.on("tools/call", script)
			running := a.on(1).listen(http.MethodPost, listVMs)
			running.next()

			a.updateServer(`{"enabled":false}`)
			assert.Contains(t, running.next().Error.Message, "switched the server")
			awaitSignal(t, "the call in flight is cut", closed)
			eventually(t, "and cancelled", func() bool { return len(upstream.requests("notifications/cancelled")) > 0 })
			assert.Equal(t, "unavailable", a.outcome("pve_list_vms"))
			assert.NotContains(t, a.post(listTools).expect(either(a, http.StatusServiceUnavailable, http.StatusOK)).body, "pve_")
			assert.Len(t, upstream.requests(""), 2)

			upstream.on("tools/call", nil)
			a.updateServer(`{"enabled":true}`)
			assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
		},
		"the call timeout": func(t *testing.T, a *agent, upstream *recorder) {
			script, closed := holdOpen()
			upstream.on("tools/call", script)
			a.updateServer(`{"call_timeout":1}`)
			assert.Contains(t, a.outcome("pve_list_vms"), "did not answer within 1s. The call may have run")
			awaitSignal(t, "the upstream connection closes", closed)
			eventually(t, "the server is told", func() bool { return len(upstream.requests("notifications/cancelled")) > 0 })
			told := upstream.requests("notifications/cancelled")[0]
			assert.Contains(t, told.body, `"requestId":1`)
			assert.Equal(t, upstream.calls()[0].Header.Get("Mcp-Session-Id"), told.Header.Get("Mcp-Session-Id"))
		},
		"a custom authority vouches for one server": func(t *testing.T, a *agent, upstream *recorder) {
			secure := httptest.NewUnstartedServer(upstream)
			secure.Config.ErrorLog = log.New(io.Discard, "", 0)
			secure.StartTLS()
			t.Cleanup(secure.Close)
			trusting, doubting := a.protect(secure.URL, "default: allow"), a.protect(secure.URL, "default: allow")
			assert.Equal(t, "ok", trusting.updateServer(`{"ca_certificate":`+certificateOf(secure)+`}`).text("scan", "status"))
			assert.Equal(t, "allowed", trusting.outcome("pve_list_vms"))
			assert.Contains(t, doubting.outcome("pve_list_vms"), either(a, "certificate is not trusted", "Unknown tool"), "no scan has reached it")
			assert.Len(t, upstream.calls(), 1)
		},
		"bad settings change nothing": func(t *testing.T, a *agent, _ *recorder) {
			for field, value := range map[string]string{"ca_certificate": `"not PEM"`, "connect_timeout": "0", "call_timeout": "-1"} {
				refused := a.rest(http.MethodPatch, "O/servers/"+a.server, `{"enabled":false,"`+field+`":`+value+`}`)
				assert.Contains(t, refused.expect(http.StatusUnprocessableEntity).text("detail"), field)
			}
			a.settle()
			assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
		},
		"errors that quote the credentials": func(t *testing.T, a *agent, upstream *recorder) {
			a.updateServer(`{"url":"` + upstream.URL + `/mcp?key=query-s3cret","headers":{"Authorization":"Bearer header-s3cret"}}`)
			for _, reply := range []struct {
				status            int
				contentType, body string
			}{
				{400, "text/plain", "Bad request: %s"},
				{500, "application/json", `{"request":"%s"}`},
				{200, "application/json", `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"%s"}}`},
				{200, "text/event-stream", event(`{"jsonrpc":"2.0","id":1,"result":{"isError":true,"content":[{"text":"%s"}]}}`)},
			} {
				upstream.on("tools/call", func(w http.ResponseWriter, r received) {
					w.Header().Set("Content-Type", reply.contentType)
					w.WriteHeader(reply.status)
					_, _ = fmt.Fprintf(w, reply.body, r.RequestURI+r.Header.Get("Authorization"))
				})
				// A toolset keeps a member's 400 from the client, who would doubt its own session.
				status := reply.status
				if a.viaToolset && status == http.StatusBadRequest {
					status = http.StatusOK
				}
				assert.NotContains(t, a.post(listVMs).expect(status).body, "s3cret")
			}
		},
		"a call whose body comes late meets the rules of that moment": func(t *testing.T, a *agent, upstream *recorder) {
			body, finish := io.Pipe()
			req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, a.url(), body)
			require.NoError(t, err)
			req.Header = http.Header{"Authorization": {"Bearer " + a.key}, "Content-Type": {"application/json"}, "Expect": {"100-continue"}}
			answer := make(chan string)
			go func() {
				defer close(answer)
				patient := &http.Client{Transport: &http.Transport{ExpectContinueTimeout: patience, DisableKeepAlives: true}}
				if resp, err := patient.Do(req); err == nil {
					data, _ := io.ReadAll(resp.Body)
					_ = resp.Body.Close()
					answer <- string(data)
				}
			}()
			_, _ = io.WriteString(finish, listVMs) // taken only once the worker has accepted the key
			a.setPolicy(a.server, "default: deny")
			a.settle()
			require.NoError(t, finish.Close())
			assert.Contains(t, <-answer, "Policy violation")
			assert.Empty(t, upstream.calls())
		},
		"HTTP/2 does not repeat a call": func(t *testing.T, a *agent, _ *recorder) {
			var calls atomic.Int64
			resetting := httptest.NewUnstartedServer(nil)
			resetting.EnableHTTP2 = true
			resetting.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
				"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { resetEveryRequest(conn, &calls) },
			}
			resetting.StartTLS()
			t.Cleanup(resetting.Close)
			t.Cleanup(resetting.CloseClientConnections)
			a.updateServer(`{"url":"` + resetting.URL + `","call_timeout":3,"ca_certificate":` + certificateOf(resetting) + `}`)
			assert.Contains(t, a.post(listVMs, "Mcp-Session-Id", "").message().Error.Message, "may have run")
			assert.EqualValues(t, 1, calls.Load())
		},
	})
}

// resetEveryRequest speaks enough HTTP/2 to read a request and then reset it
// with PROTOCOL_ERROR, which Go's client takes as a reason to send it again.
func resetEveryRequest(conn io.ReadWriter, calls *atomic.Int64) {
	const prefaceSize, dataFrame = 24, 0
	_, _ = io.CopyN(io.Discard, conn, prefaceSize)
	_, _ = conn.Write([]byte{0, 0, 0, 4, 0, 0, 0, 0, 0}) // SETTINGS
	for header := make([]byte, 9); ; {
		if _, err := io.ReadFull(conn, header); err != nil {
			return
		}
		payload := make([]byte, binary.BigEndian.Uint32(header)>>8)
		_, _ = io.ReadFull(conn, payload)
		if header[3] == dataFrame && len(payload) > 0 {
			if strings.Contains(string(payload), "tools/call") {
				calls.Add(1)
			}
			_, _ = conn.Write(append(append([]byte{0, 0, 4, 3, 0}, header[5:]...), 0, 0, 0, 1)) // RST_STREAM
		}
	}
}
