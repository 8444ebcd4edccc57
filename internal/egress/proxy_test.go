package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpproxy"
)

// startProxy takes every tunnel to server, whatever it is asked for, and reports what that was.
func startProxy(t *testing.T, server string) (string, <-chan string) {
	asked := make(chan string, 8)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Proxy-Authorization") != "Basic dXNlcjpwQHNz" { // user:p@ss
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		asked <- req.Host
		far, err := net.Dial("tcp", server)
		if !assert.NoError(t, err) {
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer func() { _ = near.Close() }()
		_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String(), asked
}

func TestTheProxyIsAskedOnlyForWhatWasCheckedOrIsListed(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { _, _ = io.WriteString(w, req.Proto) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(server.Certificate()) // for *.example.com and 127.0.0.1
	proxy, asked := startProxy(t, server.Listener.Addr().String())
	names := map[string][]netip.Addr{
		"public.example.com":  {netip.MustParseAddr("192.0.2.1")},
		"private.example.com": {netip.MustParseAddr("10.0.0.1")},
		"mixed.example.com":   {netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("::ffff:192.0.2.1")},
		"wrong.example.org":   {netip.MustParseAddr("192.0.2.1")},
	}

	for _, c := range []struct{ url, login, hosts, asks, says string }{
		{url: "https://public.example.com", asks: "192.0.2.1:443", says: "HTTP/2.0"},
		{url: "https://mixed.example.com:8443", asks: "192.0.2.1:8443", says: "HTTP/2.0"},
		{url: "https://private.example.com", says: "10.0.0.1 is a private address"},
		{url: "https://unknown.example.com", says: "TOOLGATE_PROXY_HOSTS"},
		{url: "https://unknown.example.com", hosts: "other.test, *.Example.com", asks: "unknown.example.com:443", says: "HTTP/2.0"},
		{url: "https://10.0.0.1", hosts: "*", says: "10.0.0.1 is a private address"},
		{url: "https://wrong.example.org", asks: "192.0.2.1:443", says: "certificate is valid for"},
		{url: "https://public.example.com", login: "wrong", says: "HTTP 407"},
		{url: server.URL, says: "HTTP/2.0"},
	} {
		guard, err := NewGuard("127.0.0.1, 192.0.2.0/24")
		require.NoError(t, err)
		guard.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
			if addr, err := netip.ParseAddr(host); err == nil {
				return []netip.Addr{addr}, nil
			} else if names[host] == nil {
				return nil, &net.DNSError{IsNotFound: true}
			}
			return names[host], nil
		}
		require.NoError(t, guard.UseProxy(&httpproxy.Config{HTTPSProxy: "http://" + c.login + "user:p%40ss@" + proxy}, c.hosts))
		client := http.Client{Transport: guard.Protect(&http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true, DisableKeepAlives: true,
		}, time.Minute)}

		var said strings.Builder
		if resp, err := client.Get(c.url); err != nil {
			said.WriteString(err.Error())
		} else {
			_, _ = io.Copy(&said, resp.Body)
			_ = resp.Body.Close()
		}
		assert.Contains(t, said.String(), c.says, c.url)
		var got string
		if len(asked) > 0 {
			got = <-asked
		}
		assert.Equal(t, c.asks, got, c.url)
	}
}

func TestProxyHostsMustBeNamesOrPatterns(t *testing.T) {
	for _, hosts := range []string{"https://example.com", "example.com:443", ".example.com", "[a"} {
		assert.ErrorContains(t, new(Guard).UseProxy(&httpproxy.Config{}, hosts), "*.example.com", hosts)
	}
}
