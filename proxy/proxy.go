// Package proxy is the data plane: it stands between agents and MCP servers,
// and forwards a tool call only after it was allowed, counted and recorded.
//
// A worker holds nothing that matters, so any worker serves any request. When
// Redis is down, tool calls are refused as unavailable. When PostgreSQL is
// down, calls go on under the last snapshot until that is too old, except
// those that need approval. When a
// server is down, the agent is told which and why, and nothing is retried.
package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/ops/telemetry"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/internal/worker/quota"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// PathPrefix is followed by {org}/{server}.
const PathPrefix = "/mcp/"

// Snapshots supplies each organisation's configuration from memory.
type Snapshots interface {
	Org(ctx context.Context, slug string) (*snapshot.Org, error)
}

// Gate counts and records calls.
type Gate interface {
	Admit(ctx context.Context, call *audit.Call, limits []admit.Limit) (admit.Verdict, error)
	Charge(ctx context.Context, org uuid.UUID, limits ...admit.Limit) (admit.Verdict, error)
	Refund(ctx context.Context, org uuid.UUID, verdict admit.Verdict) error
	Finish(result audit.Result)
}

// Observer is told of each recorded request when it ends.
type Observer interface {
	Observe(ctx context.Context, report telemetry.Report)
}

// Config is what a Proxy needs.
type Config struct {
	Snapshots       Snapshots
	Gate            Gate
	Lookout         Lookout
	Approvals       Approvals
	Attendance      Attendance
	Observer        Observer
	Keys            *secret.Keyring
	Site            oauthserver.Site
	MaxRequestBytes int64
	SessionsPerHour int64         // for each agent
	ReadTimeout     time.Duration // for each stride of a request
	WriteTimeout    time.Duration // for each stride of a reply
	Log             *slog.Logger
}

// Proxy serves PathPrefix.
type Proxy struct {
	Config
	sessions, continuations *secret.Sealer
	accessTokens            *oauthserver.AccessTokens

	accepting   context.Context // ends when the worker begins to shut down
	stopStreams context.CancelFunc
}

// New returns a proxy.
func New(config Config) *Proxy {
	p := &Proxy{Config: config, sessions: config.Keys.Sealer(secret.AgentSessions), continuations: config.Keys.Sealer(secret.Continuations)}
	p.accessTokens = oauthserver.NewAccessTokens(config.Keys)
	p.accepting, p.stopStreams = context.WithCancel(context.Background())
	return p
}

// EndStreams ends the streams that only listen and the calls that wait for approval, so that
// a shutdown waits for running calls alone. Their clients reconnect to another worker.
func (p *Proxy) EndStreams() { p.stopStreams() }

// exchange is one HTTP request on its way through the proxy.
type exchange struct {
	*Proxy
	caller
	req     *http.Request
	in      pacedBody
	held    quota.Reader // the memory that the body takes
	out     *replyWriter
	session session
	msg     wire.Message // empty for GET and DELETE

	cutOff bool // we stopped reading a body that was too much

	call    *audit.Call   // of a tools/call
	resumed *continuation // set if that call is the retry of an earlier one
	report  telemetry.Report
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	x := &exchange{Proxy: p, req: req, out: newReplyWriter(w, req, p.WriteTimeout)}
	defer x.out.close()
	defer x.held.Release()
	if x.in = (pacedBody{from: req.Body, control: x.out.control, timeout: p.ReadTimeout}); req.ContentLength != 0 {
		x.in.start()
	}
	switch refused := x.serve(req.Context()); {
	case refused == nil:
	case x.cutOff:
		x.rejectWhileSending(refused)
	default:
		x.out.reject(x.replyID(), refused)
	}
	if x.report.Call != nil {
		x.report.Org, x.report.Header = x.org.Slug, req.Header
		p.Observer.Observe(req.Context(), x.report)
	}
}

func (x *exchange) serve(ctx context.Context) *rejection {
	address, refused := x.checkRequestLine(ctx)
	if refused != nil {
		return refused
	}
	if x.caller, refused = x.authenticate(ctx, address); refused != nil {
		return refused
	}
	if refused := x.checkOrigin(); refused != nil {
		return refused
	}
	if x.req.Method == http.MethodPost {
		if refused := x.readMessage(); refused != nil {
			return x.recordRefusal(ctx, unreadOutcome(refused), refused)
		}
		x.report.Received = time.Now()
		// Again, or a body held back would be judged by the rules and key of a while ago.
		if x.caller, refused = x.authenticate(ctx, address); refused != nil {
			return refused
		}
	}
	if !x.agent.Granted(x.server) {
		return x.recordRefusal(ctx, audit.Denied, x.notGranted())
	}
	if refused := x.resumeSession(); refused != nil {
		return x.recordRefusal(ctx, audit.Invalid, refused)
	}
	place, full := x.place()
	if !place.Take() {
		return x.refuseCrowded(ctx, fmt.Sprintf(full, place.Max()))
	}
	defer place.Return()

	if x.msg.Method == wire.MethodToolsCall {
		if refused := x.ensureUpstreamToken(ctx); refused != nil {
			return x.recordRefusal(ctx, audit.Denied, refused)
		}
		x.callTool(ctx)
		return nil
	}
	x.noteGivingUp(ctx)
	if x.outage != "" {
		return reject(http.StatusServiceUnavailable, wire.CodeInternal, x.outage)
	}
	if refused := x.judgeMethod(ctx); refused != nil {
		return refused
	}
	if x.msg.Method == wire.MethodInitialize {
		if refused := x.openSession(ctx); refused != nil {
			return refused
		}
	}
	x.relay(ctx)
	return nil
}

// judgeMethod applies the policy's methods to anything but a tool call.
func (x *exchange) judgeMethod(ctx context.Context) *rejection {
	if x.msg.Method == "" {
		return nil
	}
	decision := x.server.Policy.DecideMethod(x.msg.Method)
	if decision.Action == policy.Allow {
		return nil
	}
	call := x.newRecord()
	if setDecision(call, decision); call.Outcome == audit.Allowed {
		if _, err := x.Gate.Admit(ctx, call, nil); err != nil {
			x.Log.Error("request refused: it cannot be recorded", "call_id", call.ID, "org", x.org.Slug, "server", call.Server, "error", err)
			return reject(http.StatusServiceUnavailable, wire.CodeInternal, "Toolgate cannot record the request. Try again later.")
		}
		return nil
	}
	x.record(ctx, call)
	status := http.StatusOK
	if !x.msg.IsRequest() {
		status = http.StatusForbidden
	}
	return reject(status, wire.CodeMethodNotFound, violation(x.msg.Method, decision.Reason))
}

func (x *exchange) checkRequestLine(ctx context.Context) (address, *rejection) {
	path := strings.TrimSuffix(strings.TrimPrefix(x.req.URL.Path, PathPrefix), "/")
	org, server, _ := strings.Cut(path, "/")
	if org == "" || server == "" || strings.Contains(server, "/") {
		return address{}, reject(http.StatusNotFound, wire.CodeInvalidRequest, "A proxy URL ends in /mcp/{organisation}/{server}.")
	}
	to := address{orgSlug: org, serverSlug: server}
	if refused := x.admitBrowser(ctx, to); refused != nil {
		return address{}, refused
	}
	if method := x.req.Method; method != http.MethodPost && method != http.MethodGet && method != http.MethodDelete {
		x.out.setHeader("Allow", "POST, GET, DELETE")
		return address{}, reject(http.StatusMethodNotAllowed, wire.CodeInvalidRequest, "MCP uses POST, GET and DELETE.")
	}
	return x.withCredential(to, wire.BearerToken(x.req.Header)), nil
}
