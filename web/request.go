package web

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

// request is who is asking, what they sent, and the way to reply. Templates are given it, so it holds no service.
type request struct {
	w         http.ResponseWriter
	http      *http.Request
	ctx       context.Context
	form      form
	log       *slog.Logger
	publicURL string

	loggedIn bool
	actor    control.Actor // outside an organisation's path, only its Principal is set
}

func (r *request) org() model.Organization { return r.actor.Organization() }

// may reports whether to show a control that needs a role.
func (r *request) may(least model.Role) bool { return r.org().Role.Includes(least) }

func (r *request) admin() bool { return r.may(model.Admin) }

func (r *request) address() netip.Addr {
	peer, _ := netip.ParseAddrPort(r.http.RemoteAddr)
	return peer.Addr()
}

// param returns a parameter of the route's path.
func (r *request) param(name string) string { return r.http.PathValue(name) }

// slug names the server that the path is within. Outside one it is empty, which is also policies.Organization.
func (r *request) slug() string { return r.param("server") }

func (r *request) usesTLS() bool { return strings.HasPrefix(r.publicURL, "https://") }
