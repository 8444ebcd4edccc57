package proxy

import (
	"errors"
	"fmt"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// capacityRule stands in a record where a policy's rule would.
const capacityRule = "capacity"

// reserveCapacity counts the request against its organisation's share of the worker. The caller must Return it to the counter.
func reserveCapacity(account *quota.Account, msg message) (*quota.Counter, *Refusal) {
	counter, full := &account.Notices, "An organisation may have %d notifications in flight on one worker (TOOLGATE_ORG_CALLS)."
	switch {
	case msg.listens():
		counter, full = &account.Streams, "An organisation may have %d streams open on one worker (TOOLGATE_ORG_STREAMS)."
	case msg.IsRequest():
		counter, full = &account.Requests, "An organisation may have %d calls in flight on one worker (TOOLGATE_ORG_CALLS)."
	}
	if counter.Take() {
		return counter, nil
	}
	reason := fmt.Sprintf(full, counter.Max())
	if msg.isToolCall() {
		return nil, toolError(audit.RateLimited, capacityRule, reason).retryIn(time.Second)
	}
	return nil, tooManyRequests(reason, time.Second).recordAs(audit.RateLimited)
}

// checkAuditRoom refuses what would have to be recorded in an audit log that is at its quota.
func checkAuditRoom(c call) *Refusal {
	const reason = "This organisation's audit log is at its quota (TOOLGATE_QUOTA_AUDIT_BYTES), and no call runs without a record."
	if c.org.AuditFull && c.msg.isCall() {
		return toolError(audit.Unavailable, capacityRule, reason)
	}
	return nil
}

// noMemory answers a request that was not read to its end, so its id is unknown.
func noMemory(err error) *Refusal {
	reason := fmt.Sprintf("The request was not read: %v.", err)
	if errors.Is(err, quota.ErrOrgMemory) {
		return tooManyRequests(reason, time.Second).recordAs(audit.RateLimited)
	}
	return serviceUnavailable(reason).retryIn(time.Second).recordAs(audit.Unavailable)
}
