package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// What a count is of.
const (
	toolSubject  = "tool"
	agentSubject = "agent"
)

type (
	// tally is a batch's calls by the minute.
	tally  map[bucket]count
	bucket struct {
		span                           int
		start                          int64
		subject, server, name, outcome string
	}
	count struct{ calls, wouldBe int64 }
)

func span(step model.Step) int {
	return int(step.Duration() / time.Second)
}

func (t tally) add(row *audit.Row) {
	one := count{calls: 1}
	if row.WouldBe != "" {
		one.wouldBe = 1
	}
	b := bucket{start: row.Time.Unix(), subject: toolSubject, server: row.Server, name: row.Tool, outcome: row.Outcome}
	t.raise(b, model.Minute, one)
	b.subject, b.name = agentSubject, row.Agent
	t.raise(b, model.Minute, one)
}

func (t tally) raise(b bucket, step model.Step, by count) {
	b.span, b.start = span(step), time.Unix(b.start, 0).Truncate(step.Duration()).Unix()
	was := t[b]
	t[b] = count{was.calls + by.calls, was.wouldBe + by.wouldBe}
}

// columns returns the tally at every step.
func (t tally) columns(org uuid.UUID) db.AddCountsParams {
	all := make(tally, len(t)*len(model.Steps()))
	for _, step := range model.Steps() {
		for b, c := range t {
			all.raise(b, step, c)
		}
	}
	p := db.AddCountsParams{OrgID: org}
	for b, c := range all {
		p.Spans = append(p.Spans, int64(b.span))
		p.Subjects = append(p.Subjects, b.subject)
		p.Starts = append(p.Starts, time.Unix(b.start, 0))
		p.Servers = append(p.Servers, b.server)
		p.Names = append(p.Names, b.name)
		p.Outcomes = append(p.Outcomes, b.outcome)
		p.Calls = append(p.Calls, c.calls)
		p.WouldBe = append(p.WouldBe, c.wouldBe)
	}
	return p
}

// CallStats counts the calls of a range that begins and ends on its step, and names the top few tools and agents.
func (t Tenant) CallStats(ctx context.Context, r model.StatsRange, top int) (model.CallStats, error) {
	stats, step := model.CallStats{StatsRange: r}, r.Step.Duration()
	for at := r.Since; at.Before(r.Until); at = at.Add(step) {
		stats.Series = append(stats.Series, model.CountPoint{Time: at})
	}
	if err := t.q.PlanEachQuery(ctx); err != nil {
		return stats, err
	}
	rows, err := t.q.CountsOverTime(ctx, db.CountsOverTimeParams{OrgID: t.org, Span: span(r.Step), Since: r.Since, Until: r.Until, Server: key(r.Server)})
	if err != nil {
		return stats, err
	}
	for _, row := range rows {
		addOutcome(&stats.Total, row)
		addOutcome(&stats.Series[row.Start.Sub(r.Since)/step].Counts, row)
	}
	if stats.TopTools, err = t.busiest(ctx, r, toolSubject, top); err != nil {
		return stats, err
	}
	stats.TopAgents, err = t.busiest(ctx, r, agentSubject, top)
	return stats, err
}

func (t Tenant) busiest(ctx context.Context, r model.StatsRange, subject string, top int) ([]model.Busy, error) {
	rows, err := t.q.Busiest(ctx, db.BusiestParams{
		OrgID: t.org, Span: span(r.Step), Subject: subject, Since: r.Since, Until: r.Until, Server: key(r.Server), Size: top,
	})
	return mapRows(rows, func(row db.BusiestRow) model.Busy { return model.Busy(row) }), err
}

func addOutcome(c *model.Counts, row db.CountsOverTimeRow) {
	c.Calls += row.Calls
	c.WouldBe += row.WouldBe
	switch audit.Outcome(row.Outcome) {
	case audit.Allowed:
		c.Allowed += row.Calls
	case audit.Denied:
		c.Denied += row.Calls
	case audit.RateLimited:
		c.RateLimited += row.Calls
	case audit.PendingApproval:
		c.PendingApproval += row.Calls
	case audit.Unavailable:
		c.Unavailable += row.Calls
	case audit.Invalid:
		c.Invalid += row.Calls
	}
}
