package main

import (
	"net/http"
	"slices"
	"strings"

	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
)

const (
	fallbackPattern = "/"
	proxyURLHint    = "An MCP client needs the proxy URL from the server's Connect tab, which ends in /mcp/{organisation}/{server}."
)

// fallback takes the requests that no other pattern of mux does. It answers a program in JSON, and
// in the form of an OAuth error, which MCP clients parse while they guess at an authorization server's paths.
type fallback struct {
	mux *http.ServeMux
	// A worker has neither of these.
	dashboard      http.Handler
	dashboardTakes func(*http.Request) bool
}

func (f fallback) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if f.forDashboard(req) {
		f.dashboard.ServeHTTP(w, req)
		return
	}
	allowed := f.allowedMethods(req)
	if allowed == "" {
		oauthserver.WriteError(w, http.StatusNotFound, oauthserver.NotFound, "Nothing is served at this address. "+proxyURLHint)
		return
	}
	w.Header().Set("Allow", allowed)
	oauthserver.WriteError(w, http.StatusMethodNotAllowed, oauthserver.MethodNotAllowed, "This address takes "+allowed+". "+proxyURLHint)
}

func (f fallback) forDashboard(req *http.Request) bool {
	return f.dashboard != nil && f.dashboardTakes(req)
}

func (f fallback) allowedMethods(req *http.Request) string {
	probe := *req
	return strings.Join(slices.DeleteFunc([]string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodOptions}, func(method string) bool {
		probe.Method = method
		_, pattern := f.mux.Handler(&probe)
		return pattern == fallbackPattern && !f.forDashboard(&probe)
	}), ", ")
}

// mountTree serves all under a prefix that ends in a slash, and the prefix without it, which the mux would redirect.
func (s *service) mountTree(prefix string, handler http.Handler) {
	s.mux.Handle(prefix, handler)
	s.mux.Handle(strings.TrimSuffix(prefix, "/"), handler)
}
