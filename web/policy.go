package web

import (
	"cmp"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) policyRoutes() {
	const policyPath = serverPath + "/policy"
	s.get(model.Viewer, policyPath, (*visit).policyPage)
	s.post(model.Viewer, policyPath+"/check", (*visit).checkDraft)
	s.post(model.Viewer, policyPath+"/explain", (*visit).explain)
	s.post(model.Viewer, policyPath+"/replay", (*visit).replay)
	s.post(model.Viewer, policyPath+"/suggest", (*visit).suggest)
	s.post(model.Admin, policyPath+"/review", (*visit).reviewDraft)
	s.post(model.Admin, policyPath+"/mode", (*visit).reviewMode)
	s.post(model.Admin, policyPath+"/recommended", (*visit).reviewRecommended)
	s.post(model.Admin, policyPath+"/rollback", (*visit).reviewRollback)
	s.post(model.Admin, policyPath, (*visit).savePolicy)
	s.get(model.Viewer, serverPath+"/history", (*visit).historyPage)
}

func (v *visit) policyPage() error {
	d, dossierErr := v.dossier()
	agents, err := everything(v, v.Control.Agents)
	if err := cmp.Or(dossierErr, err); err != nil {
		return err
	}
	return v.showTab(d.Server, "Policy", policyTab(v, d, agents))
}

func (v *visit) preview(source string) (control.PolicyPreview, error) {
	return v.Control.CheckPolicy(v.ctx, v.actor, v.slug(), []byte(source))
}

func (v *visit) checkDraft() error {
	preview, err := v.preview(v.lines("source"))
	if err != nil {
		return err
	}
	return v.send(draftProblems(preview))
}

func (v *visit) explain() error {
	at, err := v.moment("time")
	if err != nil {
		return err
	}
	explanation, err := v.Control.ExplainCall(v.ctx, v.actor, v.slug(), control.TrialCall{
		Agent: v.text("agent"), Tool: v.text("tool"), Arguments: jsontext.Value(v.text("arguments")), Time: at, Source: cmp.Or(v.lines("source"), "{}"),
	})
	if err != nil {
		return err
	}
	return v.send(explanationView(explanation))
}

func (v *visit) lookBack() (period, control.Period, error) {
	last, err := v.period("7d")
	return last, control.Period{Since: time.Now().Add(-last.length)}, err
}

func (v *visit) replay() error {
	last, span, err := v.lookBack()
	if err != nil {
		return err
	}
	replay, err := v.Control.ReplayPolicy(v.ctx, v.actor, v.slug(), []byte(v.lines("source")), span)
	if err != nil {
		return err
	}
	return v.popUp(replayDialog(v, replay, last))
}

func (v *visit) suggest() error {
	_, span, err := v.lookBack()
	if err != nil {
		return err
	}
	suggestion, err := v.Control.SuggestPolicy(v.ctx, v.actor, v.slug(), span)
	if err != nil {
		return err
	}
	return v.popUp(suggestionDialog(suggestion))
}

// review is a draft as it is shown before saving.
type review struct {
	control.PolicyPreview
	title     string
	merged    bool                 // it was made from the version in force, so it undoes nobody's edit unseen
	rollback  int                  // the version that it brings back, if any
	overruled []control.ToolPolicy // tools for which another rule outranks the one that was chosen

	// Set if someone has saved since the page was opened.
	theirs    control.PolicyRevision
	theirDiff string
}

func (v *visit) showReview(r review) error {
	if len(r.Errors) > 0 {
		first := r.Errors[0]
		return &control.Error{Code: control.CodeInvalidPolicy, Message: "Nothing was saved: the policy would have " + counted(len(r.Errors), "mistake") + ". " + describeMistake(first)}
	}
	opened, err := v.number("version")
	if err != nil {
		return err
	}
	if opened != nil && *opened != r.BaseVersion {
		theirs, theirsErr := v.Control.PolicyAt(v.ctx, v.actor, v.slug(), r.BaseVersion)
		diff, err := v.Control.DiffPolicy(v.ctx, v.actor, v.slug(), *opened, r.BaseVersion)
		if err := cmp.Or(theirsErr, err); err != nil {
			return err
		}
		r.theirs, r.theirDiff = theirs, diff.Diff
	}
	return v.popUp(reviewDialog(v, r))
}

func describeMistake(mistake control.FieldError) string {
	if mistake.Field == "" {
		return sentenceCase(mistake.Message)
	}
	return mistake.Field + ": " + mistake.Message
}

func (v *visit) reviewSource(source string, r review) (err error) {
	if r.PolicyPreview, err = v.preview(source); err != nil {
		return err
	}
	return v.showReview(r)
}

func (v *visit) reviewDraft() error {
	return v.reviewSource(v.lines("source"), review{title: "Review your changes"})
}

func (v *visit) reviewRecommended() error {
	record, err := v.Control.Record(v.ctx, v.actor, v.slug())
	if err != nil {
		return err
	}
	return v.reviewSource(record.RecommendedPolicy, review{title: "Use the recommended policy"})
}

func (v *visit) reviewRollback() error {
	to, err := v.number("to")
	if err != nil {
		return err
	}
	earlier, err := v.Control.PolicyAt(v.ctx, v.actor, v.slug(), *cmp.Or(to, new(0)))
	if err != nil {
		return err
	}
	return v.reviewSource(earlier.Source, review{title: "Roll back to version " + strconv.Itoa(earlier.Version), rollback: earlier.Version})
}

// reviewMode goes on from the editor's draft, so that switching loses nothing that was typed.
func (v *visit) reviewMode() error {
	preview, err := v.Control.DraftPolicy(v.ctx, v.actor, v.slug(), control.DraftEdits{Source: v.lines("source"), Mode: v.text("mode")})
	if err != nil {
		return err
	}
	return v.showReview(review{PolicyPreview: preview, title: "Switch to " + v.text("mode") + " mode"})
}

// savePolicy saves only over the version whose diff was shown.
func (v *visit) savePolicy() error {
	base, baseErr := v.number("base")
	to, err := v.number("to")
	if err := cmp.Or(baseErr, err); err != nil {
		return err
	}
	var saved control.SavedPolicy
	if expected := (control.Expected{*cmp.Or(base, new(0))}); to != nil {
		saved, err = v.Control.RollBackPolicy(v.ctx, v.actor, v.slug(), *to, expected)
	} else {
		saved, err = v.Control.SetPolicy(v.ctx, v.actor, v.slug(), []byte(v.lines("source")), expected)
	}
	if refusal := refusalIn(err); refusal != nil && refusal.Code == control.CodeStaleVersion {
		return &control.Error{Code: refusal.Code, Message: "Someone saved this policy while you were reading the diff, so yours was not saved. Close this and review again: your changes are kept."}
	}
	back := localPath(cmp.Or(v.returnPath(), v.atServer("policy")))
	if to != nil {
		back = v.atServer("history")
	}
	return v.done(err, back, "Version "+strconv.Itoa(saved.Version)+" is saved, and in force within moments.")
}

func (v *visit) historyPage() error {
	server, serverErr := v.Control.Server(v.ctx, v.actor, v.slug())
	versions, versionsErr := v.Control.PolicyHistory(v.ctx, v.actor, v.slug(), v.page())
	asked, askedErr := v.number("version")
	from, err := v.number("from")
	if err := cmp.Or(serverErr, versionsErr, askedErr, err); err != nil {
		return err
	}
	shown, shownErr := v.Control.PolicyAt(v.ctx, v.actor, v.slug(), *cmp.Or(asked, &server.PolicyVersion))
	diff, err := v.Control.DiffPolicy(v.ctx, v.actor, v.slug(), *cmp.Or(from, new(0)), shown.Version)
	if err := cmp.Or(shownErr, err); err != nil {
		return err
	}
	return v.showTab(server, "History", historyTab(v, server.PolicyVersion, versions, shown, diff))
}
