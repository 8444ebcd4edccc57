package policies

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/store"
)

// baseline is a policy in force and what it governs, as of one instant.
type baseline struct {
	model.PolicyVersion
	slug     string
	versions versions // only within the transaction that loaded it
	rules    *policy.Source
	known    policy.ServerTools
	names    analyze.Names

	// For a server's policy: its tools, and the organisation's policy if there is one.
	tools []model.Tool
	org   *policy.Policy
	// For the organisation's.
	servers []model.ServerConfig
}

func (s *Service) baseline(ctx context.Context, a control.Actor, slug string) (baseline, error) {
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (baseline, error) { return loadBaseline(ctx, t, slug) })
}

func loadBaseline(ctx context.Context, t store.Tenant, slug string) (now baseline, err error) {
	now.slug = slug
	if now.PolicyVersion, now.versions, err = findPolicy(ctx, t, slug); err != nil {
		return now, err
	}
	if now.names, err = peopleAndGroups(ctx, t); err != nil {
		return now, err
	}
	if now.names.Labels, err = labelsElsewhere(ctx, t, slug); err != nil {
		return now, err
	}
	now.rules = loadStored(now.Source)
	if slug == Organization {
		now.rules = now.rules.ForOrganization()
		now.servers, err = t.OrgPolicy().Governed(ctx)
		now.known = toolsOf(now.servers)
		for _, server := range now.servers {
			now.names.Servers = append(now.names.Servers, server.Slug)
		}
		return now, err
	}
	now.names.Servers = []string{slug}
	if now.tools, err = t.Tools().All(ctx, now.ServerID); err != nil {
		return now, err
	}
	now.known = knownTools(now.tools)
	now.org, err = orgInForce(ctx, t)
	return now, err
}

// loadStored takes a policy that does not compile for one that denies all. That is what
// workers do, and it must stay possible to replace it.
func loadStored(text string) *policy.Source {
	source, err := policy.Load([]byte(text))
	if err != nil {
		source, _ = policy.Load([]byte("default: deny"))
	}
	return source
}

func orgInForce(ctx context.Context, t store.Tenant) (*policy.Policy, error) {
	current, err := t.OrgPolicy().Current(ctx)
	if err != nil || current.Version == 0 {
		return nil, err
	}
	return loadStored(current.Source).Policy.ForOrganization(), nil
}

// InForce returns a server's current policy as stored, and compiled together with the organisation's.
func InForce(ctx context.Context, t store.Tenant, slug string) (model.PolicyVersion, policy.Combined, error) {
	current, err := t.Policies().Current(ctx, slug)
	if err != nil {
		return current, policy.Combined{}, control.Missing(err, "server")
	}
	org, err := orgInForce(ctx, t)
	return current, policy.Combined{Server: slug, Own: loadStored(current.Source).Policy, Org: org}, err
}

// inForce has nothing in it that a worker must know, if the organisation has yet to save a policy.
func (now baseline) inForce() *policy.Policy {
	if now.Version == 0 {
		return new(policy.Policy)
	}
	return now.rules.Policy
}

// with returns what would govern the server under own.
func (now baseline) with(own *policy.Policy) policy.Combined {
	return policy.Combined{Server: now.slug, Own: own, Org: now.org}
}

func knownTools(tools []model.Tool) policy.ServerTools {
	known := make([]policy.KnownTool, len(tools))
	for i, tool := range tools {
		known[i] = policy.KnownTool{Tool: Tool(tool), Definition: tool.JSON}
		known[i].Input = argschema.InputOf(tool.AcceptedJSON)
	}
	return policy.NewServerTools(known)
}

// loadHistoricBaseline is a server's baseline with the tools that a worker knows, which include those that are gone.
func loadHistoricBaseline(ctx context.Context, t store.Tenant, slug string) (baseline, error) {
	now, err := loadBaseline(ctx, t, slug)
	if err != nil {
		return now, err
	}
	tools, err := t.Tools().EverSeen(ctx, now.ServerID)
	now.known = knownTools(tools)
	return now, err
}
