package proxy

import (
	"context"
	"fmt"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/credential"
)

// credential is the secret that goes to the server with this call. All of a server's callers share one.
func (c call) credential() credential.Credential {
	if c.link != nil {
		return c.route.server.Credential.Masking(string(c.link.Cookies()))
	}
	return c.server().Credential.Masking(string(c.session.cookies))
}

// credentials sees that a tool call can be sent before it is judged, so that one which cannot spends no limit and no approval.
type credentials struct {
	authenticator authenticator
}

// prepare looks the caller up again if a token may have been renewed, since that can be slow.
func (s credentials) prepare(ctx context.Context, c call) (call, *Refusal) {
	if c.route.outage != "" {
		return c, toolError(audit.Unavailable, "", c.route.outage)
	}
	if c.credential().Bearer() == nil {
		return c, nil
	}
	noToken := awaitToken(ctx, c, "")
	c, refusal := s.authenticator.reauthenticate(ctx, c)
	if refusal != nil {
		return c, refusal.ofToolCall("")
	}
	return c, noToken
}

// checkCredential ends what was opened with a credential that is gone. If it was only replaced, a running call may finish.
func checkCredential(was, now call) *Refusal {
	switch opened, current := was.credential(), now.credential(); {
	case opened.WithdrawnIn(current):
		return serviceUnavailable(fmt.Sprintf("An admin has removed Toolgate's credential for the server %q.", now.route.server.Slug))
	case was.msg.listens() && !opened.Equal(current):
		return serviceUnavailable("Toolgate's credential for the server has changed; connect again.")
	}
	return nil
}

// awaitToken has the call's OAuth token renewed, if it has one and that is due. A refusal names rule.
func awaitToken(ctx context.Context, c call, rule string) *Refusal {
	bearer := c.credential().Bearer()
	if bearer == nil {
		return nil
	}
	if _, err := bearer.Token(ctx); err != nil {
		return toolError(audit.Unavailable, rule, fmt.Sprintf("Toolgate has no token for the server %q: %v.", c.route.server.Slug, err))
	}
	return nil
}
