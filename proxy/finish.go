package proxy

import (
	"context"
	"log/slog"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/ops/telemetry"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

// Observer is told of each recorded request when it ends.
type Observer interface {
	Observe(ctx context.Context, report telemetry.Report)
}

// finisher notes how a forwarded request ended.
type finisher struct {
	gate     Gate
	observer Observer
	log      *slog.Logger
}

func (f finisher) finish(ctx context.Context, ticket admit.Ticket, c call, result audit.Result, forwarded time.Time) {
	if ticket.Record() == nil {
		return
	}
	report := reportOf(c, ticket.Record())
	if c.msg.isCall() {
		result.Micros = time.Since(forwarded).Microseconds()
		f.recordResult(ctx, ticket, c, result)
		report.Forwarded, report.Status = forwarded, result.Status
	}
	f.observer.Observe(ctx, report)
}

// recordResult also gives back the cost of a call that certainly never left.
func (f finisher) recordResult(ctx context.Context, ticket admit.Ticket, c call, result audit.Result) {
	result.CallID, result.OrgID = c.msg.callID, c.org.ID
	if result.Status == audit.NotSent {
		if err := f.gate.Refund(ctx, ticket); err != nil {
			c.logger(f.log).Warn("cost of an unsent call not returned", "error", err)
		}
	}
	if result.Status != audit.TaskStarted {
		f.gate.Finish(result)
	}
}

func reportOf(c call, record *audit.Call) telemetry.Report {
	return telemetry.Report{Call: record, Org: c.org.Slug, Header: c.msg.header, Received: c.msg.received}
}
