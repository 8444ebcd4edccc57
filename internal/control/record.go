package control

import (
	"context"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/store"
)

// Record is a registered server's record.
type Record struct {
	risk.Record
	RiskUnderPolicy risk.Grade `json:"risk_under_policy" doc:"The grade with the current policy in front of the server"`
}

// Dossier is all that is known of a server, as of one instant.
type Dossier struct {
	Server Server
	Record Record
	Policy model.PolicyVersion
	Tools  []Tool
}

// Record returns a server's record.
func (s *Service) Record(ctx context.Context, a Actor, slug string) (Record, error) {
	dossier, err := s.Dossier(ctx, a, slug)
	return dossier.Record, err
}

// Dossier returns a server with its record, its policy and all its tools.
func (s *Service) Dossier(ctx context.Context, a Actor, slug string) (d Dossier, _ error) {
	var tools []model.Tool
	var rules *policy.Policy
	server, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (server model.Server, err error) {
		if server, tools, err = serverTools(ctx, t, slug); err == nil {
			d.Policy, rules, err = compiledPolicy(ctx, t, slug)
		}
		return server, err
	})
	if err != nil {
		return Dossier{}, err
	}
	identity, err := s.identify(ctx, catalog.Claim{URL: server.Endpoint.URL, Name: server.Profile.Name, PublicTLS: server.Probe.PublicTLS})
	if err != nil {
		return Dossier{}, err
	}
	facts := risk.Facts{
		Identity: identity, Auth: server.Probe.Auth, Capabilities: server.Profile.Capabilities, Tools: toolRecords(tools),
		Complete: server.Pinned && server.Scan.Status != string(discover.Incomplete),
	}
	protections := make(map[string]risk.Protection, len(tools))
	for _, tool := range tools {
		d.Tools = append(d.Tools, presentTool(tool, rules))
		protections[tool.Name] = protection(rules, policyTool(tool))
	}
	d.Server = s.present(a, server)
	d.Record = Record{
		Record:          risk.NewRecord(facts),
		RiskUnderPolicy: risk.GradeUnder(facts, func(tool risk.Tool) risk.Protection { return protections[tool.Name] }),
	}
	return d, nil
}

// protection is none in shadow mode, where a tool's reach is allow unless it is hidden.
func protection(rules *policy.Policy, tool policy.Tool) risk.Protection {
	switch reach := rules.Reach(tool); {
	case reach.Action == policy.Hide, reach.Action == policy.Deny:
		return risk.Blocked
	case reach.Action == policy.RequireApproval:
		return risk.NeedsApproval
	case len(reach.Limits) > 0:
		return risk.Limited
	case reach.Conditional:
		return risk.Conditional
	default:
		return risk.Unprotected
	}
}
