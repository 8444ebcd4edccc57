package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANetworkThatRequiresAnHTTPProxy(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	secure := httptest.NewTLSServer(upstream)
	t.Cleanup(secure.Close)
	var asked sync.Map
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		asked.Store(req.Method+" "+req.Host, true)
		far, err := net.Dial("tcp", secure.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer func() { _ = near.Close() }()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)

	// Neither the proxy nor the server is on an allowed network, and only the proxy knows the server's name.
	org := newStack(t, 1, "HTTPS_PROXY="+proxy.URL, "NO_PROXY=", "no_proxy=", "TOOLGATE_PROXY_HOSTS=*.example.com", "TOOLGATE_ALLOW_NETWORKS=").signUp(t)
	created := org.rest(http.MethodPost, "O/servers", `{"slug":"lab","url":"https://mcp.example.com/mcp","ca_certificate":`+certificateOf(secure)+`}`)
	assert.Equal(t, "ok", created.expect(http.StatusCreated).text("scan", "status"))
	assert.Equal(t, "allowed", org.newAgent("lab").outcome("pve_list_vms"))
	_, tunnelled := asked.Load("CONNECT mcp.example.com:443")
	assert.True(t, tunnelled)

	refused := org.rest(http.MethodPost, "O/servers", `{"slug":"inside","url":"`+secure.URL+`"}`)
	assert.Contains(t, refused.expect(http.StatusUnprocessableEntity).text("detail"), "TOOLGATE_ALLOW_NETWORKS")
}
