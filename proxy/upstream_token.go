package proxy

import (
	"context"
	"fmt"

	"github.com/toolgate/toolgate/internal/wire"
)

// awaitUpstreamToken has the server's OAuth token renewed, if that is due, before a tool call is
// judged: a call that cannot be sent then spends no limit and no approval. It returns why there is no token.
func (x *exchange) awaitUpstreamToken(ctx context.Context) (outage string) {
	if x.server.Bearer == nil || x.msg.Method != wire.MethodToolsCall || x.outage != "" || !x.agent.Granted(x.server) {
		return ""
	}
	if _, err := x.server.Bearer.Token(ctx); err != nil {
		return fmt.Sprintf("Toolgate has no token for the server %q: %v.", x.server.Slug, err)
	}
	return ""
}
