package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mib = 1 << 20

// rawRequest is a POST whose body a test sends, and whose reply it reads, at its own pace.
type rawRequest struct {
	net.Conn
	t testing.TB
}

func (a *agent) dial() rawRequest {
	a.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(a.workers[a.worker].URL, "http://"))
	require.NoError(a.t, err)
	a.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(a.t, conn.SetDeadline(time.Now().Add(patience)))
	return rawRequest{conn, a.t}
}

// beginRaw sends the headers of a POST of length bytes, and the start of its body.
func (a *agent) beginRaw(length int, start string) rawRequest {
	a.t.Helper()
	r := a.dial()
	_, err := fmt.Fprintf(r, "POST /mcp/%s/%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		a.slug, a.server, a.key, length, start)
	require.NoError(a.t, err)
	return r
}

// trickle sends a byte now and then, until the connection closes.
func (r rawRequest) trickle() rawRequest {
	go func() {
		for _, err := r.Write([]byte(" ")); err == nil; _, err = r.Write([]byte(" ")) {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return r
}

func (r rawRequest) reply() response {
	r.t.Helper()
	resp, err := http.ReadResponse(bufio.NewReader(r), nil)
	require.NoError(r.t, err)
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	require.NoError(r.t, err)
	return response{r.t, resp.StatusCode, resp.Header, string(body)}
}

func padded(size int) string { return `{"pad":"` + strings.Repeat("x", size) + `"}` }

// withBystander starts a worker on which one organisation keeps calling, and
// fails the test unless it is served throughout whatever misuse does.
func withBystander(t *testing.T, env []string, misuse func(s *stack, bystander *agent)) {
	s := newStack(t, 1, append(env, "TOOLGATE_METRICS_LISTEN=127.0.0.1:0")...)
	bystander := s.signUp(t).protect(newRecorder(t).URL, "default: allow")
	calls := bystander.startLoad("pve_list_vms")
	misuse(s, bystander)
	calls.await(loadCallers, "allowed")
	calls.assertServed()
}

func (s *stack) awaitBodyBytes(what string, holds func(bytes float64) bool) {
	s.t.Helper()
	metrics := s.workers[0].metricsURL()
	eventually(s.t, what, func() bool { return holds(metric(s.t, metrics, "toolgate_body_bytes")) })
}

func (s *stack) awaitMemoryFreed() {
	s.t.Helper()
	s.awaitBodyBytes("all memory is given back", func(bytes float64) bool { return bytes == 0 })
}

func TestHostileRequestsAreRefusedWhileOthersGoOn(t *testing.T) {
	t.Parallel()
	withBystander(t, []string{"TOOLGATE_READ_TIMEOUT=2s", "TOOLGATE_MAX_REQUEST_BYTES=4194304"}, func(s *stack, _ *agent) {
		upstream := newRecorder(t)
		a := s.signUp(t).protect(upstream.URL, "default: allow")
		stranger := *a
		stranger.key = "tga_unknown"

		began := time.Now()
		var trickles []rawRequest
		for range 50 {
			trickles = append(trickles, a.beginRaw(mib, "{").trickle())
		}
		keyless, headless := stranger.beginRaw(10_000, "{").trickle(), a.dial()
		_, err := io.WriteString(headless, "POST /mcp/a/b HTTP/1.1\r\nHost: ")
		require.NoError(t, err)
		headless.trickle()
		for _, trickled := range trickles {
			assert.Contains(t, trickled.reply().expect(http.StatusRequestTimeout).body, "TOOLGATE_READ_TIMEOUT")
		}
		keyless.reply().expect(http.StatusUnauthorized)
		_, _ = io.Copy(io.Discard, headless)
		assert.Less(t, time.Since(began), patience*2/3)

		a.beginRaw(1<<40, "{").reply().expect(http.StatusRequestEntityTooLarge)
		unsized := a.dial()
		_, err = fmt.Fprintf(unsized, "POST %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s",
			a.url(), a.key, 1<<30, padded(4*mib))
		require.NoError(t, err)
		_, _ = io.WriteString(unsized, strings.Repeat(" ", mib)) // it may be cut off by now
		unsized.reply().expect(http.StatusRequestEntityTooLarge)
		for cause, arguments := range map[string]string{
			"nested more than 128":     `{"a":` + strings.Repeat("[", mib) + strings.Repeat("]", mib) + `}`,
			"more than 1000000 values": `{"a":[` + strings.Repeat("0,", mib) + `0]}`,
		} {
			assert.Contains(t, a.post(callOf("pve_list_vms", arguments)).expect(http.StatusBadRequest).body, cause)
		}
		assert.Empty(t, upstream.calls())
		a.awaitAudit(len(trickles)+4, "outcome=invalid")
		s.awaitMemoryFreed()
	})
}

func TestASlowButSteadyRequestOutlastsTheReadTimeout(t *testing.T) {
	t.Parallel()
	const timeout, parts = 3 * time.Second, 20
	upstream := newRecorder(t)
	a := newStack(t, 1, "TOOLGATE_READ_TIMEOUT="+timeout.String()).signUp(t).protect(upstream.URL, "default: allow")
	upstream.on("tools/call", func(w http.ResponseWriter, r received) {
		time.Sleep(timeout + time.Second) // nor does it bound the call
		writeJSON(w, r.result(textResult("ran")))
	})
	call, part := callOf("pve_list_vms", "{}"), strings.Repeat(" ", 64<<10)
	request := a.beginRaw(len(call)+parts*len(part), call)
	for range parts {
		time.Sleep((timeout + time.Second) / parts)
		_, err := io.WriteString(request, part)
		require.NoError(t, err)
	}
	assert.Equal(t, "allowed", request.reply().message().outcome())
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	t.Parallel()
	withBystander(t, []string{"TOOLGATE_WRITE_TIMEOUT=2s"}, func(s *stack, _ *agent) {
		upstream, dropped := newRecorder(t), make(chan struct{})
		a := s.signUp(t).protect(upstream.URL, "default: allow")
		upstream.on("tools/call", func(w http.ResponseWriter, r received) {
			defer close(dropped)
			for sent := 0; sent < 64 && r.Context().Err() == nil; sent++ {
				writeStream(w, event(`{"jsonrpc":"2.0","method":"notifications/message","params":`+padded(mib)+`}`))
			}
			<-r.Context().Done()
		})
		call := callOf("pve_list_vms", "{}")
		a.beginRaw(len(call), call)
		awaitSignal(t, "the worker lets go of the server", dropped)
		s.awaitMemoryFreed()
	})
}

func TestAnOrganisationsCallsAndStreamsAreCapped(t *testing.T) {
	t.Parallel()
	const calls, streams = 2 * loadCallers, 3
	withBystander(t, []string{fmt.Sprint("TOOLGATE_ORG_CALLS=", calls), fmt.Sprint("TOOLGATE_ORG_STREAMS=", streams)}, func(s *stack, _ *agent) {
		upstream, release := newRecorder(t), make(chan struct{})
		a := s.signUp(t).protect(upstream.URL, "default: allow")
		quiet, _ := holdOpen(": open\n\n")
		upstream.on(http.MethodGet, quiet)
		upstream.on("tools/call", func(w http.ResponseWriter, r received) {
			select {
			case <-release:
				writeJSON(w, r.result(textResult("ran")))
			case <-r.Context().Done():
			}
		})

		var running []rawRequest
		call := callOf("pve_list_vms", "{}")
		for i := range calls {
			running = append(running, a.beginRaw(len(call), call))
			eventually(t, "the call arrives", func() bool { return len(upstream.calls()) > i })
		}
		other := a.newAgent(a.server) // a new version of the organisation, too
		refused := other.beginRaw(len(call), call).reply().expect(http.StatusOK).message()
		assert.Equal(t, "rate_limited", refused.outcome())
		assert.Contains(t, refused.text(), "TOOLGATE_ORG_CALLS")
		assert.Equal(t, "capacity", other.awaitAudit(1, "outcome=rate_limited")[0].Rule)
		assert.Equal(t, "1", a.post(listTools).expect(http.StatusTooManyRequests).header.Get("Retry-After"))
		a.post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":9}}`).expect(http.StatusAccepted)

		var last *stream
		for range streams {
			last = a.listen(http.MethodGet, "")
		}
		opens := func() int {
			resp, err := open(t, http.MethodGet, a.url(), "", a.headers()...)
			require.NoError(t, err)
			require.NoError(t, resp.Body.Close())
			return resp.StatusCode
		}
		assert.Equal(t, http.StatusTooManyRequests, opens())
		legacy := a.protect(newPuppet(t).sseURL(), "default: allow")

		close(release)
		for _, request := range running {
			assert.Equal(t, "allowed", request.reply().message().outcome())
		}
		assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
		assert.Contains(t, legacy.post(initialize).body, "TOOLGATE_ORG_STREAMS", "a session with an HTTP+SSE server is a stream")
		last.hangUp()
		eventually(t, "its place is free", func() bool { return opens() == http.StatusOK })
	})
}

func TestAnOrganisationCannotTakeAllTheMemory(t *testing.T) {
	t.Parallel()
	env := []string{"TOOLGATE_MAX_REQUEST_BYTES=4194304", "TOOLGATE_ORG_BODY_BYTES=4194304", "TOOLGATE_BODY_BYTES=7340032", "TOOLGATE_READ_TIMEOUT=5m"}
	withBystander(t, env, func(s *stack, bystander *agent) {
		upstream := newRecorder(t)
		greedy, second := s.signUp(t).protect(upstream.URL, "default: allow"), s.signUp(t).protect(upstream.URL, "default: allow")
		large := callOf("pve_list_vms", padded(2*mib))
		var hoards []rawRequest
		hoard := func(a *agent) {
			hoards = append(hoards, a.beginRaw(4*mib, padded(3*mib)))
			s.awaitBodyBytes("the body is held", func(bytes float64) bool { return bytes > float64(len(hoards)*3*mib) })
		}

		hoard(greedy)
		assert.Contains(t, greedy.post(large).expect(http.StatusTooManyRequests).body, "TOOLGATE_ORG_BODY_BYTES")
		greedy.awaitAudit(1, "outcome=rate_limited")
		assert.Equal(t, "allowed", bystander.post(large).message().outcome())
		assert.Equal(t, "allowed", greedy.outcome("pve_list_vms"))
		for _, write := range []func(http.ResponseWriter, string){writeJSON, func(w http.ResponseWriter, reply string) { writeStream(w, "id: 1\n\n", event(reply)) }} {
			upstream.on("tools/call", func(w http.ResponseWriter, r received) { write(w, r.result(textResult(strings.Repeat("x", 2*mib)))) })
			failure := greedy.post(callOf("pve_list_vms", "{}")).message().Error.Message
			assert.Contains(t, failure, "TOOLGATE_ORG_BODY_BYTES")
			assert.Contains(t, failure, "may have run")
			assert.Equal(t, "allowed", second.outcome("pve_list_vms"))
		}

		hoard(second)
		assert.Contains(t, bystander.post(large).expect(http.StatusServiceUnavailable).body, "TOOLGATE_BODY_BYTES")
		for _, request := range hoards {
			require.NoError(t, request.Close())
		}
		s.awaitMemoryFreed()

		upstream.on("tools/call", func(w http.ResponseWriter, r received) {
			writeStream(w, strings.Repeat(event(`{"jsonrpc":"2.0","method":"notifications/message","params":`+padded(mib)+`}`), 5), event(r.result(textResult("ran"))))
		})
		assert.Equal(t, "allowed", greedy.outcome("pve_list_vms"), "a stream is charged one event at a time")
	})
}

func TestAnOrganisationCannotFillTheAuditBacklog(t *testing.T) {
	t.Parallel()
	const share = 20
	s, upstream := newStack(t, 1, fmt.Sprint("TOOLGATE_ORG_AUDIT_BACKLOG=", share)), newRecorder(t)
	noisy, bystander := s.signUp(t).protect(upstream.URL, "default: allow"), s.signUp(t).protect(newRecorder(t).URL, "default: allow")
	s.api.stop(syscall.SIGKILL)

	var callers sync.WaitGroup
	for range 2 * share {
		callers.Go(func() { noisy.post(callOf("pve_list_vms", "{}")) })
	}
	callers.Wait()
	assert.Contains(t, noisy.post(callOf("pve_list_vms", "{}")).message().text(), "TOOLGATE_ORG_AUDIT_BACKLOG")
	assert.LessOrEqual(t, len(upstream.calls()), share)
	assert.Equal(t, "allowed", bystander.outcome("pve_list_vms"))

	s.api = serve(t, s.env, "api")
	eventually(t, "calls resume", func() bool { return noisy.outcome("pve_list_vms") == "allowed" })
}
