// Package web serves the dashboard. It translates between HTML and the use
// cases of package control, and decides nothing itself.
//
// Pages are plain documents. Forms go through htmx, so that a refusal leaves
// what was typed in place: the reply is only the errors, and app.js puts each at its field.
package web

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

const (
	orgPath    = "/o/{org}"
	serverPath = orgPath + "/servers/{server}"

	// maxFormBytes has room for the largest policy with every byte escaped.
	maxFormBytes   = 4 << 20
	requestTimeout = 30 * time.Second

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// The least that a route can ask for, below any role in an organisation.
const (
	anyone     model.Role = "none"
	anyAccount model.Role = "account"
)

// Config is what the dashboard needs.
type Config struct {
	Control   *control.Service
	PublicURL string
	Log       *slog.Logger
}

type server struct {
	Config
	router chi.Router
}

// handler answers a visit, or returns why it will not.
type handler func(*visit) error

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
	return guardReplies(crossOrigin.Handler(newRouter(config))), nil
}

func newRouter(config Config) chi.Router {
	s := &server{Config: config, router: chi.NewRouter()}
	s.router.Get(assetPath+"*", serveAsset)
	s.router.Get("/favicon.ico", http.RedirectHandler(asset("favicon.svg"), http.StatusFound).ServeHTTP)
	s.router.NotFound(s.admit(anyone, (*visit).noSuchPage))
	s.router.MethodNotAllowed(s.admit(anyone, (*visit).noSuchPage))
	s.routes()
	return s.router
}

func (s *server) routes() {
	s.accountRoutes()
	s.catalogRoutes()
	s.overviewRoutes()
	s.serverRoutes()
	s.upstreamOAuthRoutes()
	s.signOnRoutes()
	s.toolRoutes()
	s.policyRoutes()
	s.approvalRoutes()
	s.activityRoutes()
	s.agentRoutes()
	s.consentRoutes()
	s.connectionRoutes()
	s.memberRoutes()
	s.tokenRoutes()
	s.webhookRoutes()
	s.settingsRoutes()
}

func (s *server) get(least model.Role, path string, handle handler) {
	s.router.Get(path, s.admit(least, handle))
}

func (s *server) post(least model.Role, path string, handle handler) {
	s.router.Post(path, s.admit(least, handle))
}

// admit checks who is asking before it reads what they ask.
func (s *server) admit(least model.Role, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		v := &visit{server: s, w: w, r: r, ctx: ctx}
		defer func() {
			if cause := recover(); cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares it so
				panic(cause)
			} else if cause != nil {
				v.fail(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		err := v.identify(least)
		if err == nil {
			err = v.readForm()
		}
		if err == nil {
			err = handle(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

func guardReplies(next http.Handler) http.Handler {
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

func (s *server) usesTLS() bool {
	return strings.HasPrefix(s.PublicURL, "https://")
}
