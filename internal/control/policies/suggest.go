package policies

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy/simulate"
)

// Suggestion is a least-privilege draft. Nothing was saved.
type Suggestion struct {
	Period
	Calls int `json:"calls" doc:"The forwarded calls that it rests on; with none, it denies every tool"`
	PolicyPreview
}

// Suggest drafts a policy that allows only the tools used in a period, with limits above their peaks.
func (s *Service) Suggest(ctx context.Context, a control.Actor, slug string, period Period) (out Suggestion, _ error) {
	now, err := s.baseline(ctx, a, slug)
	if err != nil {
		return out, err
	}
	if out.Period, err = period.complete(); err != nil {
		return out, err
	}
	traffic := simulate.NewTraffic(now.known)
	span := model.CallSpan{ServerIDs: []uuid.UUID{now.ServerID}, Server: slug, Since: out.Since, Until: out.Until}
	err = s.eachJudgedCall(ctx, a, span, func(call model.JudgedCall) error {
		if call.Outcome == string(audit.Allowed) {
			out.Calls++
			traffic.Add(call.Agent, call.Tool, call.Time)
		}
		return nil
	})
	if err == nil {
		out.PolicyPreview, err = now.preview(simulate.Suggest(now.rules, traffic, out.Until))
	}
	return out, err
}
