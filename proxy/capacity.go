package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// capacityRule stands in a record where a policy's rule would.
const capacityRule = "capacity"

// place returns the counter that the request belongs in, and how to say that it is full.
func (x *exchange) place() (counter *quota.Counter, full string) {
	switch account := x.org.Quota; {
	case x.listens():
		return &account.Streams, "An organisation may have %d streams open on one worker (TOOLGATE_ORG_STREAMS)."
	case x.msg.IsRequest():
		return &account.Requests, "An organisation may have %d calls in flight on one worker (TOOLGATE_ORG_CALLS)."
	default:
		return &account.Notices, "An organisation may have %d notifications in flight on one worker (TOOLGATE_ORG_CALLS)."
	}
}

// refuseCrowded answers a request for which its organisation has no place left.
func (x *exchange) refuseCrowded(ctx context.Context, reason string) *rejection {
	if x.msg.Method != wire.MethodToolsCall {
		return x.recordRefusal(ctx, audit.RateLimited, x.retrySoon(http.StatusTooManyRequests, reason))
	}
	call := x.newRecord()
	call.Outcome, call.Rule, call.Reason = audit.RateLimited, capacityRule, reason
	x.record(ctx, call)
	x.refuseCall(call, time.Second)
	return nil
}

// noMemory answers a request that was not read to its end, so its id is unknown.
func (x *exchange) noMemory(err error) *rejection {
	status := http.StatusServiceUnavailable
	if errors.Is(err, quota.ErrOrgMemory) {
		status = http.StatusTooManyRequests
	}
	return x.retrySoon(status, fmt.Sprintf("The request was not read: %v.", err))
}

func (x *exchange) retrySoon(status int, reason string) *rejection {
	x.out.setHeader("Retry-After", "1")
	return reject(status, wire.CodeInternal, reason)
}
