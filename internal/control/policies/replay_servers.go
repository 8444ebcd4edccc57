package policies

import (
	"context"
	"errors"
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
	loaded map[string]replayedServer
}

// replayedServer has no id if it has been deleted.
type replayedServer struct {
	simulate.Server
	id uuid.UUID
}

func (r replayedServers) find(ctx context.Context, slug string) (server replayedServer, err error) {
	if server, found := r.loaded[slug]; found {
		return server, nil
	}
	err = r.store.Read(ctx, r.org, func(t store.Tenant) error {
		if _, err := t.Policies().Current(ctx, slug); errors.Is(err, model.ErrNotFound) {
			return nil
		}
		current, rules, err := InForce(ctx, t, slug)
		if err != nil {
			return err
		}
		switch r.edited {
		case Organization:
			rules.Org = r.draft.ForOrganization()
		case slug:
			rules.Own = r.draft
		}
		tools, err := t.Tools().EverSeen(ctx, current.ServerID)
		server = replayedServer{simulate.Server{Policy: rules, Tools: knownTools(tools)}, current.ServerID}
		return err
	})
	if err == nil {
		r.loaded[slug] = server
	}
	return server, err
}

// span selects the calls to replay. Those from before the period still count against the draft's first windows,
// and with flows so do the labels that any server's calls gave.
func (now baseline) span(draft *policy.Policy, period Period) model.CallSpan {
	span, lookBack := model.CallSpan{Until: period.Until}, simulate.LongestWindow(draft)
	asked := []*policy.Policy{draft}
	if now.org != nil {
		asked = append(asked, now.org)
	}
	for _, server := range govern(now.servers, nil) {
		span.ServerIDs, asked = append(span.ServerIDs, server.ID), append(asked, server.Rules.Own)
	}
	for _, p := range asked {
		for _, flow := range p.Flows {
			span.WithForwarded, lookBack = true, max(lookBack, flow.Within)
		}
	}
	span.Since, span.WithArguments = period.Since.Add(-lookBack), slices.ContainsFunc(asked, (*policy.Policy).ReadsArguments)
	if now.slug != Organization {
		span.ServerIDs = []uuid.UUID{now.ServerID}
	}
	if !span.WithForwarded {
		span.Server = now.slug
	}
	return span
}
