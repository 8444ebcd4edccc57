package web

import (
	"cmp"

	"github.com/toolgate/toolgate/internal/control/exposure"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
)

// exposureHandlers serves the page of what each agent could leak.
type exposureHandlers struct {
	layout   layout
	exposure *exposure.Service
	policies *policies.Service
}

func (h exposureHandlers) routes(mux router) {
	mux.get(model.Viewer, orgPath+"/policy/exposure", h.exposurePage)
}

func (h exposureHandlers) exposurePage(r *request) error {
	agents, agentsErr := h.exposure.List(r.ctx, r.actor, r.form.page())
	table, err := h.policies.Table(r.ctx, r.actor, policies.Organization)
	if err := cmp.Or(agentsErr, err); err != nil {
		return err
	}
	return h.layout.show(r, "Exposure", "Policy", orgPolicyFrame(r, "Exposure", table.Mode, exposureTab(r, agents)))
}
