package policies

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/tracing"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/store"
)

// Histories knows what callers have called and met.
type Histories interface {
	Read(ctx context.Context, q admit.HistoryQuery, now time.Time) (policy.History, error)
}

// labelsElsewhere returns the labels that the policies of all servers but one add.
func labelsElsewhere(ctx context.Context, t store.Tenant, slug string) (labels []string, _ error) {
	sources, err := t.Policies().WithLabels(ctx, slug)
	for _, source := range sources {
		labels = append(labels, loadStored(source).Labels.Added()...)
	}
	return labels, err
}

// findCarrier returns the zero value for an agent or a person that does not exist, and so carries nothing.
func findCarrier(ctx context.Context, t store.Tenant, org uuid.UUID, call TrialCall) (admit.Carrier, error) {
	agent, err := t.Agents().Get(ctx, call.Agent)
	if err != nil || call.Person == "" {
		return admit.Carrier{Org: org, Agent: agent.ID}, control.IgnoreNotFound(err)
	}
	member, err := t.Members().ByEmail(ctx, call.Person)
	if err != nil {
		return admit.Carrier{}, control.IgnoreNotFound(err)
	}
	return admit.Carrier{Org: org, Agent: agent.ID, Person: member.ID}, nil
}

// history is what a trial call says that its caller carries or, if it does not say, what the caller carries now.
func (s *Service) history(ctx context.Context, a control.Actor, call TrialCall, query admit.HistoryQuery) (history policy.History, err error) {
	switch {
	case call.Carries != nil:
		history = policy.History{Labels: map[string]policy.LabelSource{}, Succeeded: map[string]time.Time{}}
		for _, label := range call.Carries {
			history.Labels[label], history.Succeeded[label] = policy.LabelSource{Label: label, Time: call.Time}, call.Time
		}
	case query.Agent != uuid.Nil && !query.None():
		// Which addresses a caller has met is a part of its results, and a viewer could ask for them one guess at a time.
		if query.Traced && a.Has(model.Approver) {
			query.Addresses = tracing.InArguments(call.Arguments)
		}
		if history, err = s.histories.Read(ctx, query, call.Time); err != nil {
			return history, control.Refuse(control.CodeUnavailable, "Toolgate cannot reach Redis to see which labels the caller carries. Give them as carries, or try again later.")
		}
	}
	if call.Traced {
		history.Traced = call.Time
	}
	return history, nil
}

// labelEntryJSON is nil for an entry that would say nothing, so that it is removed.
func labelEntryJSON(entry []string) []byte {
	if len(entry) == 0 {
		return nil
	}
	words := make([]jsontext.Value, len(entry))
	for i, word := range entry {
		words[i] = wire.Quote(word)
	}
	return wire.Array(words)
}
