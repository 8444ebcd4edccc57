package web

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

const policyPath = serverPath + "/policy"

// policyHandlers serves the policy editor and the policy's history.
type policyHandlers struct {
	layout   layout
	agents   *control.Service
	servers  *control.Service
	policies *control.Service
}

func (h policyHandlers) routes(mux router) {
	mux.get(model.Viewer, policyPath, h.policyPage)
	mux.post(model.Viewer, policyPath+"/check", h.checkDraft)
	mux.post(model.Viewer, policyPath+"/explain", h.explain)
	mux.post(model.Viewer, policyPath+"/replay", h.replay)
	mux.post(model.Viewer, policyPath+"/suggest", h.suggest)
	mux.get(model.Viewer, serverPath+"/history", h.historyPage)
}

func (h policyHandlers) policyPage(r *request) error {
	details, detailsErr := h.servers.Dossier(r.ctx, r.actor, r.slug())
	agents, err := listAll(r, h.agents.Agents)
	if err := cmp.Or(detailsErr, err); err != nil {
		return err
	}
	return h.layout.showServerTab(r, details.Server, "Policy", policyTab(r, details, agents))
}

func (h policyHandlers) checkDraft(r *request) error {
	preview, err := h.policies.CheckPolicy(r.ctx, r.actor, r.slug(), []byte(r.form.lines("source")))
	if err != nil {
		return err
	}
	return r.send(draftProblems(preview))
}

func (h policyHandlers) explain(r *request) error {
	at, err := r.form.dateTime("time")
	if err != nil {
		return err
	}
	explanation, err := h.policies.ExplainCall(r.ctx, r.actor, r.slug(), control.TrialCall{
		Agent: r.form.text("agent"), Tool: r.form.text("tool"), Arguments: jsontext.Value(r.form.text("arguments")), Time: at, Source: cmp.Or(r.form.lines("source"), "{}"),
	})
	if err != nil {
		return err
	}
	return r.send(explanationView(explanation))
}

func replayPeriod(f form) (period, control.Period, error) {
	last, err := f.period("7d")
	return last, control.Period{Since: time.Now().Add(-last.length)}, err
}

func (h policyHandlers) replay(r *request) error {
	last, span, err := replayPeriod(r.form)
	if err != nil {
		return err
	}
	replay, err := h.policies.ReplayPolicy(r.ctx, r.actor, r.slug(), []byte(r.form.lines("source")), span)
	if err != nil {
		return err
	}
	return r.openDialog(replayDialog(r, replay, last))
}

func (h policyHandlers) suggest(r *request) error {
	_, span, err := replayPeriod(r.form)
	if err != nil {
		return err
	}
	suggestion, err := h.policies.SuggestPolicy(r.ctx, r.actor, r.slug(), span)
	if err != nil {
		return err
	}
	return r.openDialog(suggestionDialog(suggestion))
}

func (h policyHandlers) historyPage(r *request) error {
	server, serverErr := h.servers.Server(r.ctx, r.actor, r.slug())
	versions, versionsErr := h.policies.PolicyHistory(r.ctx, r.actor, r.slug(), r.form.page())
	asked, askedErr := r.form.number("version")
	from, err := r.form.number("from")
	if err := cmp.Or(serverErr, versionsErr, askedErr, err); err != nil {
		return err
	}
	shown, shownErr := h.policies.PolicyAt(r.ctx, r.actor, r.slug(), *cmp.Or(asked, &server.PolicyVersion))
	diff, err := h.policies.DiffPolicy(r.ctx, r.actor, r.slug(), *cmp.Or(from, new(0)), shown.Version)
	if err := cmp.Or(shownErr, err); err != nil {
		return err
	}
	return h.layout.showServerTab(r, server, "History", historyTab(r, server.PolicyVersion, versions, shown, diff))
}
