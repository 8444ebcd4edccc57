package web

import (
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/labels"
	"github.com/toolgate/toolgate/internal/model"
)

// labelHandlers serves the card of an agent's labels. It loads apart from the page, which does not need Redis.
type labelHandlers struct {
	labels *labels.Service
}

func (h labelHandlers) routes(mux router) {
	mux.get(model.Viewer, orgPath+"/agents/{name}/labels", h.carried)
	mux.post(model.Admin, orgPath+"/agents/{name}/labels/clear", h.clear)
}

func (h labelHandlers) carried(r *request) error {
	carried, err := h.labels.List(r.ctx, r.actor, r.param("name"), control.PageRequest{})
	if refusal := refusalIn(err); refusal != nil && refusal.Code == control.CodeUnavailable {
		return r.send(labelsUnknown(refusal.Message))
	}
	if err != nil {
		return err
	}
	return r.send(carriedLabels(r, carried))
}

func (h labelHandlers) clear(r *request) error {
	return r.done(h.labels.Clear(r.ctx, r.actor, r.param("name")), r.at("agents", r.param("name")), "Its labels are cleared.")
}
