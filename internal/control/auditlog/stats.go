package auditlog

import (
	"context"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	maxPoints = 750
	// fewPoints is the most for a step that is chosen unasked: three hours of minutes, or a week of hours.
	fewPoints = 181
	topCount  = 10
)

// CallStats counts calls over time, by default those of the last 24 hours. The range is widened to whole steps.
func (s *Service) CallStats(ctx context.Context, a control.Actor, r model.StatsRange) (model.CallStats, error) {
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (model.CallStats, error) {
		r, err := alignRange(r, time.Now())
		if err != nil {
			return model.CallStats{}, err
		}
		return t.AuditLog().CallStats(ctx, r, topCount)
	})
}

func alignRange(r model.StatsRange, now time.Time) (model.StatsRange, error) {
	if r.Until.IsZero() {
		r.Until = now
	}
	if r.Since.IsZero() {
		r.Since = r.Until.Add(-24 * time.Hour)
	}
	length, hasMinutes := r.Until.Sub(r.Since), now.Sub(r.Since) <= model.MinutesKept
	switch {
	case r.Step != "":
	case length <= fewPoints*time.Minute && hasMinutes:
		r.Step = model.Minute
	case length <= fewPoints*time.Hour:
		r.Step = model.Hour
	default:
		r.Step = model.Day
	}
	step := r.Step.Duration()
	switch {
	case step == 0:
		return r, control.Invalid("step", "must be minute, hour or day")
	case length <= 0:
		return r, control.Invalid("since", "must be before until")
	case length > maxPoints*step:
		return r, control.Invalid("since", "must be at most %d %ss before until", maxPoints, r.Step)
	case r.Step == model.Minute && !hasMinutes:
		return r, control.Invalid("step", "can be minute only within the last %.0f hours", model.MinutesKept.Hours())
	}
	r.Since, r.Until = r.Since.UTC().Truncate(step), r.Until.UTC().Add(step-1).Truncate(step)
	return r, control.CheckPeriod(r.Since, r.Until)
}
