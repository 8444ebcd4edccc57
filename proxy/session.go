package proxy

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

// headerSessionName lets a client that has no protocol session name one.
const headerSessionName = "Toolgate-Session"

const maxSessionNameLength = 128

// session is an agent session. The zero value is a request without one, which
// counts as the agent itself.
type session struct {
	id       string
	named    bool   // the client chose id
	upstream string // the server's own session id, if it gave one
}

// key tells sessions apart within an agent: a chosen name can never stand for an issued id.
func (s session) key() string {
	if s.named {
		return "named:" + s.id
	}
	return s.id
}

// resumeSession finds the session that the request belongs to.
func (x *exchange) resumeSession() *rejection {
	if x.msg.Method == wire.MethodInitialize {
		return nil
	}
	token := x.req.Header.Get(wire.HeaderSession)
	if token == "" {
		name := x.req.Header.Get(headerSessionName)
		if len(name) > maxSessionNameLength || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
			return reject(http.StatusBadRequest, wire.CodeInvalidRequest,
				fmt.Sprintf("%s must be at most %d printable ASCII characters.", headerSessionName, maxSessionNameLength))
		}
		x.session = session{id: name, named: name != ""}
		return nil
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(token) // what does not decode does not open
	plain, err := x.sessions.Open(sealed, x.sessionOwner())
	if err != nil {
		return sessionLost()
	}
	x.session.id, x.session.upstream, _ = strings.Cut(string(plain), " ")
	return nil
}

// sessionLost is the 404 on which a client starts a new session. It is plain
// text because SDKs take a JSON-RPC error for the failure of one call only.
func sessionLost() *rejection {
	return reject(http.StatusNotFound, plainText, "Session not found. Send initialize to start a new one.")
}

// openSession starts a session, within the agent's cap. If Redis cannot count
// it now, it is counted with its first call, which cannot pass uncounted.
func (x *exchange) openSession(ctx context.Context) *rejection {
	x.session = session{id: strings.ToLower(rand.Text())}
	verdict, err := x.Gate.Charge(ctx, x.org.ID, x.sessionCap())
	if err == nil && !verdict.Admitted {
		x.out.setHeader("Retry-After", strconv.FormatInt(wholeSeconds(verdict.RetryAfter), 10))
		return reject(http.StatusTooManyRequests, wire.CodeInternal, verdict.Refused.Reason)
	}
	return nil
}

// sealSession returns the Mcp-Session-Id for the session just opened.
func (x *exchange) sealSession(upstreamID string) string {
	return base64.RawURLEncoding.EncodeToString(x.sessions.Seal([]byte(x.session.id+" "+upstreamID), x.sessionOwner()))
}

// sessionOwner includes the URL, so that a session id never reaches a server that did not issue it.
// It includes the person, so that people who share an agent cannot use each other's sessions.
func (x *exchange) sessionOwner() []byte {
	return slices.Concat(x.agent.ID[:], x.connection.UserID[:], x.server.ID[:], []byte(x.server.URL))
}

func (x *exchange) sessionCap() admit.Limit {
	return admit.Limit{
		Counter: "sessions:" + x.agent.ID.String(),
		OncePer: x.session.key(),
		Max:     x.SessionsPerHour,
		Cost:    1,
		Window:  time.Hour,
		Outcome: audit.RateLimited,
		Rule:    "sessions",
		Reason:  "An agent may use " + strconv.FormatInt(x.SessionsPerHour, 10) + " new sessions an hour.",
	}
}
