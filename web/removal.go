package web

import (
	"slices"

	"github.com/toolgate/toolgate/internal/control/agents"
	"github.com/toolgate/toolgate/internal/control/members"
	"github.com/toolgate/toolgate/internal/model"
)

// removalHandlers removes a member, and rotates the agent keys that they have seen.
type removalHandlers struct {
	agents  *agents.Service
	members *members.Service
}

func (h removalHandlers) routes(mux router) {
	mux.get(model.Admin, orgPath+"/members/{id}/remove", h.confirmRemoval)
	mux.post(model.Admin, orgPath+"/members/{id}/remove", h.remove)
}

func (h removalHandlers) confirmRemoval(r *request) error {
	departure, err := h.members.Departure(r.ctx, r.actor, r.param("id"))
	if err != nil {
		return err
	}
	return r.openDialog(removalDialog(r, departure))
}

// remove rotates last, so that the member cannot rotate a key again. A key that fails must not hide those that are new.
func (h removalHandlers) remove(r *request) error {
	if err := h.members.Remove(r.ctx, r.actor, r.param("id")); err != nil || len(r.form.list("rotate")) == 0 {
		return r.done(err, r.at("members"), "The member is removed.")
	}
	var rotated []agents.IssuedAgent
	var failed []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(r.form.list("rotate")))) {
		issued, err := h.agents.RotateKey(r.ctx, r.actor, name)
		if err == nil {
			rotated = append(rotated, issued)
			continue
		}
		if failed = append(failed, name); refusalIn(err) == nil {
			r.logFault(err)
		}
	}
	return r.openDialog(rotatedKeysDialog(r, rotated, failed))
}
