package web

import (
	"context"
	"slices"

	"github.com/a-h/templ"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

// inboxSize keeps the ids that an open inbox reports back within a URL.
const inboxSize = 100

func (s *server) approvalRoutes() {
	const approvalPath = orgPath + "/approvals/{id}"
	s.get(model.Viewer, orgPath+"/approval-count", (*visit).approvalCount)
	s.get(model.Viewer, orgPath+"/approval-news", (*visit).inboxNews)
	s.get(model.Viewer, orgPath+"/approvals", (*visit).inboxPage)
	s.get(model.Viewer, orgPath+"/approvals/history", (*visit).approvalHistoryPage)
	s.get(model.Viewer, approvalPath, (*visit).approvalPage)
	s.post(model.Approver, approvalPath+"/approve", func(v *visit) error { return v.decide(v.Control.Approve) })
	s.post(model.Approver, approvalPath+"/deny", func(v *visit) error { return v.decide(v.Control.Deny) })
}

func (v *visit) approvalCount() error {
	pending, err := v.Control.PendingApprovals(v.ctx, v.actor)
	if err != nil {
		return err
	}
	return v.send(pendingCount(len(pending)))
}

func (v *visit) inboxPage() error {
	cards, err := v.inboxChanges(nil)
	if err != nil {
		return err
	}
	return v.show("Approvals", "Approvals", inboxView(v, cards))
}

func (v *visit) inboxNews() error {
	news, err := v.inboxChanges(v.list("shown"))
	if err != nil {
		return err
	}
	return v.send(news)
}

// inboxChanges brings an inbox up to date without moving anything under a finger:
// new calls join at the end, and one that is settled stays where it is, with its verdict in place of its buttons.
func (v *visit) inboxChanges(shown []string) (templ.Component, error) {
	pending, err := v.Control.PendingApprovals(v.ctx, v.actor)
	if err != nil {
		return nil, err
	}
	shown = shown[:min(len(shown), inboxSize)]
	var changes []templ.Component
	for _, id := range shown {
		if !slices.ContainsFunc(pending, func(waiting uuid.UUID) bool { return waiting.String() == id }) {
			approval, err := v.Control.Approval(v.ctx, v.actor, id)
			if err != nil {
				return nil, err
			}
			changes = append(changes, verdict(v, approval, true))
		}
	}
	room := inboxSize - len(shown)
	for _, id := range pending {
		if room > 0 && v.raw("only") == "" && !slices.Contains(shown, id.String()) {
			approval, err := v.Control.Approval(v.ctx, v.actor, id.String())
			if err != nil {
				return nil, err
			}
			changes, room = append(changes, approvalCard(v, approval)), room-1
		}
	}
	return templ.Join(changes...), nil
}

func (v *visit) approvalHistoryPage() error {
	approvals, err := v.Control.Approvals(v.ctx, v.actor, model.ApprovalStatus(v.text("status")), v.page())
	if err != nil {
		return err
	}
	return v.show("Approvals", "Approvals", approvalHistoryView(v, approvals))
}

func (v *visit) approvalPage() error {
	approval, err := v.Control.Approval(v.ctx, v.actor, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	return v.show("Approval", "Approvals", approvalView(v, approval))
}

func (v *visit) decide(decide func(context.Context, control.Actor, string, string) (model.Approval, error)) error {
	approval, err := decide(v.ctx, v.actor, v.r.PathValue("id"), v.lines("note"))
	if err != nil {
		return err
	}
	return v.send(verdict(v, approval, true))
}
