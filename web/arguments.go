package web

import (
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/control/records"
)

// reviewConstraints drafts the record's constraints for the arguments that were chosen. It turns validate_arguments on
// too, without which an argument that should be a number could be any text.
func (h reviewHandlers) reviewConstraints(r *request) error {
	record, err := h.records.Get(r.ctx, r.actor, r.slug())
	if err != nil {
		return err
	}
	edits := policies.DraftEdits{ValidateArguments: new(true)}
	for _, argument := range record.PathArguments {
		if slices.Contains(r.form.list("argument"), argument.Name) {
			edits.Arguments = append(edits.Arguments, policies.ArgumentEdit{Name: argument.Name, Schema: policies.RuleJSON{Value: argument.Constraint}})
		}
	}
	preview, err := h.policies.Draft(r.ctx, r.actor, r.slug(), edits)
	if err != nil {
		return err
	}
	return h.showReview(r, review{PolicyPreview: preview, title: "Constrain arguments on every tool", merged: true})
}

func pathArgumentNames(record records.Record) (names []string) {
	for _, argument := range record.PathArguments {
		names = append(names, argument.Name)
	}
	return names
}

// someOf lists the first few names, and counts the rest.
func someOf(names []string) string {
	const shown = 4
	if len(names) > shown+1 {
		return strings.Join(names[:shown], ", ") + " and " + digits(len(names)-shown) + " more"
	}
	return strings.Join(names, ", ")
}
