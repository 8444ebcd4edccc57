// Package web serves the dashboard. It translates between HTML and the use
// cases of package control, and decides nothing itself.
//
// Pages are plain documents. Forms go through htmx, so that a refusal leaves
// what was typed in place: the reply is only the errors, and app.js puts each at its field.
//
// An area, such as agents, has its templates in agents.templ, and in agents.go a type that holds the services it uses,
// its routes and its handlers. A new page goes in those two files. A new area also takes a line in newRouter.
package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/go-chi/chi/v5"

	"github.com/toolgate/toolgate/internal/control"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the dashboard needs.
type Config struct {
	Control   *control.Service
	PublicURL string
	Log       *slog.Logger
}

// New returns the handler for every path that is not the API's or the proxy's.
func New(config Config) (http.Handler, error) {
	crossOrigin := http.NewCrossOriginProtection()
	public, err := url.Parse(config.PublicURL)
	if err == nil {
		err = crossOrigin.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	if err != nil {
		return nil, fmt.Errorf("the public URL: %w", err)
	}
	return withSecurityHeaders(crossOrigin.Handler(newRouter(config))), nil
}

func newRouter(config Config) chi.Router {
	plane := config.Control
	mux := router{chi: chi.NewRouter(), accounts: plane, publicURL: config.PublicURL, log: config.Log}
	mux.chi.Get(assetPath+"*", serveAsset)
	mux.chi.Get("/favicon.ico", http.RedirectHandler(asset("favicon.svg"), http.StatusFound).ServeHTTP)
	mux.chi.NotFound(mux.serve(anyone, noSuchPage))
	mux.chi.MethodNotAllowed(mux.serve(anyone, noSuchPage))

	pages := layout{accounts: plane, approvals: plane}
	accountHandlers{layout: pages, accounts: plane}.routes(mux)
	signOnHandlers{accounts: plane}.routes(mux)
	catalogHandlers{layout: pages, accounts: plane, catalog: plane}.routes(mux)
	overviewHandlers{layout: pages, agents: plane, servers: plane, approvals: plane, auditlog: plane}.routes(mux)
	serverHandlers{layout: pages, servers: plane}.routes(mux)
	serverFormHandlers{layout: pages, servers: plane, catalog: plane}.routes(mux)
	upstreamOAuthHandlers{servers: plane}.routes(mux)
	connectHandlers{layout: pages, agents: plane, servers: plane}.routes(mux)
	toolHandlers{layout: pages, servers: plane, policies: plane, auditlog: plane}.routes(mux)
	policyHandlers{layout: pages, agents: plane, servers: plane, policies: plane}.routes(mux)
	reviewHandlers{servers: plane, policies: plane}.routes(mux)
	approvalHandlers{layout: pages, approvals: plane}.routes(mux)
	activityHandlers{layout: pages, agents: plane, servers: plane, auditlog: plane}.routes(mux)
	agentHandlers{layout: pages, accounts: plane, agents: plane, servers: plane, auditlog: plane}.routes(mux)
	consentHandlers{layout: pages, connections: plane}.routes(mux)
	connectionHandlers{layout: pages, connections: plane}.routes(mux)
	memberHandlers{layout: pages, accounts: plane}.routes(mux)
	tokenHandlers{layout: pages, accounts: plane}.routes(mux)
	webhookHandlers{layout: pages, webhooks: plane}.routes(mux)
	settingsHandlers{layout: pages, accounts: plane, approvals: plane, auditlog: plane}.routes(mux)
	return mux.chi
}

func withSecurityHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin") // an invitation's URL is a secret
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
