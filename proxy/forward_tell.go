package proxy

import (
	"context"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/wire"
)

const tellTimeout = 10 * time.Second

// tellServer sends a message of Toolgate's own in the call's session. If that fails, the server gives up by itself.
func tellServer(ctx context.Context, c call, message []byte) {
	ctx, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	header := http.Header{wire.HeaderVersion: c.msg.header[wire.HeaderVersion]}
	if resp, err := c.backend().Do(ctx, c.upstreamRequest(http.MethodPost, header, message)); err == nil {
		_ = resp.Body.Close()
	}
}

// cancelAtServer stops a request whose answer Toolgate has given up on. Before the
// stateless revisions a closed stream does not, since the client might resume it. A link knows which its member speaks.
func cancelAtServer(ctx context.Context, c call) {
	// The specification allows no cancellation of initialize, or of a request for a task.
	if !c.msg.IsRequest() || c.msg.isStateless() && c.link == nil || c.msg.Method == wire.MethodInitialize || c.msg.Params.Get("task") != nil {
		return
	}
	params := wire.Object{}.With("requestId", c.msg.ID).With("reason", wire.Quote("Toolgate has stopped waiting for the answer."))
	go tellServer(context.WithoutCancel(ctx), c, wire.Request(nil, wire.MethodCancelled, params))
}
