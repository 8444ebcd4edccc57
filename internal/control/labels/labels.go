// Package labels shows and clears the labels that an agent's callers carry.
package labels

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/store"
)

var errNoRedis = control.Refuse(control.CodeUnavailable, "Toolgate cannot reach Redis, where labels are kept. Try again later.")

// Histories is where the labels are.
type Histories interface {
	Labels(ctx context.Context, callers []admit.Carrier) ([][]policy.LabelSource, error)
	Clear(ctx context.Context, callers []admit.Carrier) error
}

// Service runs the use cases of labels.
type Service struct {
	store     *store.Store
	histories Histories
}

// New returns a Service.
func New(database *store.Store, histories Histories) *Service {
	return &Service{store: database, histories: histories}
}

// CarriedLabel is a label of one caller's, with the latest call that gave it.
type CarriedLabel struct {
	policy.LabelSource
	Person string `json:"person" doc:"The member behind the agent; empty for calls with no person"`
}

func (l CarriedLabel) position() string { return l.Person + " " + l.Label }

// callers is an agent with nobody behind it, and with each member.
type callers struct {
	carriers []admit.Carrier
	emails   []string
}

func findCallers(ctx context.Context, t store.Tenant, a control.Actor, name string) (found callers, _ error) {
	agent, err := t.Agents().Get(ctx, name)
	if err != nil {
		return found, control.Missing(err, "agent")
	}
	members, err := t.Members().List(ctx, "", math.MaxInt32)
	for _, member := range append([]model.Member{{}}, members...) {
		found.carriers = append(found.carriers, admit.Carrier{Org: a.Organization().ID, Agent: agent.ID, Person: member.ID})
		found.emails = append(found.emails, member.Email)
	}
	return found, err
}

func (s *Service) carried(ctx context.Context, who callers) (all []CarriedLabel, _ error) {
	byCaller, err := s.histories.Labels(ctx, who.carriers)
	if err != nil {
		return nil, errNoRedis
	}
	for i, sources := range byCaller {
		for _, source := range sources {
			all = append(all, CarriedLabel{source, who.emails[i]})
		}
	}
	return all, nil
}

// List lists the labels that were given in the last 7 days, by person and label. Each flow says for itself how long one counts.
func (s *Service) List(ctx context.Context, a control.Actor, agent string, page control.PageRequest) (control.Page[CarriedLabel], error) {
	return control.List(ctx, s.store, a, model.Viewer, page, CarriedLabel.position, func(t store.Tenant, after string, limit int) ([]CarriedLabel, error) {
		who, err := findCallers(ctx, t, a, agent)
		if err != nil {
			return nil, err
		}
		all, err := s.carried(ctx, who)
		all = slices.DeleteFunc(all, func(l CarriedLabel) bool { return l.position() <= after })
		return all[:min(limit, len(all))], err
	})
}

// Clear takes away the labels, successes and addresses of all of an agent's callers. It is recorded first, since it lets calls through.
func (s *Service) Clear(ctx context.Context, a control.Actor, agent string) error {
	var who callers
	err := control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (_ model.Change, err error) {
		if who, err = findCallers(ctx, t, a, agent); err != nil {
			return model.Change{}, err
		}
		all, err := s.carried(ctx, who)
		var labels []string
		for _, carried := range all {
			labels = append(labels, carried.Label)
		}
		slices.Sort(labels)
		detail := map[string]string{"agent_id": who.carriers[0].Agent.String(), "labels": strings.Join(slices.Compact(labels), ", ")}
		return model.Change{Action: model.LabelsCleared, Target: agent, Scope: model.Only(), Detail: detail}, err
	})
	if err == nil && s.histories.Clear(context.WithoutCancel(ctx), who.carriers) != nil {
		return errNoRedis
	}
	return err
}
