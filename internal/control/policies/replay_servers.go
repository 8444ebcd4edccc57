package policies

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/simulate"
	"github.com/toolgate/toolgate/store"
)

// replayedServers loads each server of a replay when its first call comes.
type replayedServers struct {
	store  *store.Store
	org    uuid.UUID
	edited string // the slug of the policy that draft stands for
	draft  *policy.Policy
	loaded map[string]simulate.Server
}

func (r replayedServers) find(ctx context.Context, slug string) (simulate.Server, error) {
	if server, found := r.loaded[slug]; found {
		return server, nil
	}
	var server simulate.Server
	err := r.store.Read(ctx, r.org, func(t store.Tenant) error {
		current, rules, err := InForce(ctx, t, slug)
		if err != nil {
			return err
		}
		if r.edited == Organization {
			rules.Org = r.draft.ForOrganization()
		} else {
			rules.Own = r.draft
		}
		tools, err := t.Tools().EverSeen(ctx, current.ServerID)
		server = simulate.Server{Policy: rules, Tools: knownTools(tools)}
		return err
	})
	if err == nil {
		r.loaded[slug] = server
	}
	return server, err
}

// span selects the calls to replay. Those from before the period still count against the draft's first windows.
func (now baseline) span(draft *policy.Policy, period Period) model.CallSpan {
	span := model.CallSpan{Server: now.slug, Since: period.Since.Add(-simulate.LongestWindow(draft)), Until: period.Until}
	if now.slug != Organization {
		span.ServerIDs = []uuid.UUID{now.ServerID}
		span.WithArguments = slices.ContainsFunc([]*policy.Policy{draft, now.org}, func(p *policy.Policy) bool { return p != nil && p.ReadsArguments() })
		return span
	}
	for _, server := range now.servers {
		span.ServerIDs = append(span.ServerIDs, server.ID)
	}
	span.WithArguments = true // nearly every server's policy validates them
	return span
}
