package main

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyATrustedProxyCanNameTheClient(t *testing.T) {
	var seen string
	handler := behindProxies([]netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")},
		http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { seen = req.RemoteAddr }))
	for _, test := range []struct{ peer, forwardedFor, want string }{
		{"192.0.2.1:1", "192.0.2.9", "192.0.2.1:1"},
		{"10.0.0.1:1", "", "10.0.0.1:1"},
		{"10.0.0.1:1", "192.0.2.9, 192.0.2.2, 10.0.0.2", "192.0.2.2:1"},
		{"10.0.0.1:1", "192.0.2.9, junk", "10.0.0.1:1"},
	} {
		req := httptest.NewRequest(http.MethodGet, "/", nil)
		req.RemoteAddr, req.Header["X-Forwarded-For"] = test.peer, []string{test.forwardedFor}
		handler.ServeHTTP(httptest.NewRecorder(), req)
		assert.Equal(t, test.want, seen, test)
	}
}
