package web

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control/agents"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/control/servers"
	"github.com/toolgate/toolgate/internal/model"
)

const policyPath = serverPath + "/policy"

// policyHandlers serves the policy editor and the policy's history.
type policyHandlers struct {
	layout   layout
	agents   *agents.Service
	policies *policies.Service
	records  *records.Service
	servers  *servers.Service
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
	details, detailsErr := h.records.Full(r.ctx, r.actor, r.slug())
	table, tableErr := h.policies.Table(r.ctx, r.actor, r.slug())
	agents, err := listAll(r, h.agents.List)
	if err := cmp.Or(detailsErr, tableErr, err); err != nil {
		return err
	}
	return h.layout.showServerTab(r, details.Server, "Policy", policyTab(r, details, table, agents))
}

func (h policyHandlers) checkDraft(r *request) error {
	preview, err := h.policies.Check(r.ctx, r.actor, r.slug(), []byte(r.form.lines("source")))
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
	explanation, err := h.policies.Explain(r.ctx, r.actor, r.slug(), policies.TrialCall{
		Agent: r.form.text("agent"), Tool: r.form.text("tool"), Arguments: jsontext.Value(r.form.text("arguments")), Time: at, Source: cmp.Or(r.form.lines("source"), "{}"),
	})
	if err != nil {
		return err
	}
	return r.send(explanationView(explanation))
}

func replayPeriod(f form) (period, policies.Period, error) {
	last, err := f.period("7d")
	return last, policies.Period{Since: time.Now().Add(-last.length)}, err
}

func (h policyHandlers) replay(r *request) error {
	last, span, err := replayPeriod(r.form)
	if err != nil {
		return err
	}
	replay, err := h.policies.Replay(r.ctx, r.actor, r.slug(), []byte(r.form.lines("source")), span)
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
	suggestion, err := h.policies.Suggest(r.ctx, r.actor, r.slug(), span)
	if err != nil {
		return err
	}
	return r.openDialog(suggestionDialog(suggestion))
}

func (h policyHandlers) historyPage(r *request) error {
	server, serverErr := h.servers.Get(r.ctx, r.actor, r.slug())
	versions, versionsErr := h.policies.History(r.ctx, r.actor, r.slug(), r.form.page())
	asked, askedErr := r.form.number("version")
	from, err := r.form.number("from")
	if err := cmp.Or(serverErr, versionsErr, askedErr, err); err != nil {
		return err
	}
	shown, shownErr := h.policies.At(r.ctx, r.actor, r.slug(), *cmp.Or(asked, &server.PolicyVersion))
	diff, err := h.policies.Diff(r.ctx, r.actor, r.slug(), *cmp.Or(from, new(0)), shown.Version)
	if err := cmp.Or(shownErr, err); err != nil {
		return err
	}
	return h.layout.showServerTab(r, server, "History", historyTab(r, server.PolicyVersion, versions, shown, diff))
}
