// Package usage shows an organisation how much of its quotas it uses, and tells workers when its audit log is full.
package usage

import (
	"context"
	"log/slog"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Policies measures what an organisation's policies take of a worker's memory.
type Policies interface {
	Bytes(ctx context.Context, t store.Tenant) (int64, error)
}

// Service runs the use cases of usage.
type Service struct {
	store    *store.Store
	quotas   model.Quotas
	policies Policies
	log      *slog.Logger
}

// New returns a Service.
func New(database *store.Store, quotas model.Quotas, policies Policies, log *slog.Logger) *Service {
	return &Service{store: database, quotas: quotas, policies: policies, log: log}
}

// Usage is an organisation's use of each of its quotas.
type Usage struct {
	Items []ResourceUsage `json:"items"`
}

// ResourceUsage is how much of one resource an organisation has.
type ResourceUsage struct {
	Resource model.Resource `json:"resource" example:"servers" doc:"One whose name ends in _bytes is measured in bytes. scans are those of the present hour"`
	Used     int64          `json:"used" doc:"It can be above the quota, as when the operator has lowered that"`
	Quota    int64          `json:"quota"`
	Setting  string         `json:"setting" example:"TOOLGATE_QUOTA_SERVERS" doc:"With which the operator changes the quota"`
}

var resources = []model.Resource{
	model.ServersResource, model.AgentsResource, model.IssuersResource, model.TokensResource, model.InvitationsResource,
	model.GroupsResource, model.GroupMembersResource, model.SCIMUsersResource, model.ScansResource,
	model.PolicyBytesResource, model.PolicyVersionsResource, model.PolicyHistoryBytesResource, model.ApprovalBytesResource, model.AuditBytesResource,
}

// Get measures the actor's organisation.
func (s *Service) Get(ctx context.Context, a control.Actor) (Usage, error) {
	usage, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (usage Usage, _ error) {
		for _, resource := range resources {
			used, err := s.measure(ctx, t, resource)
			if err != nil {
				return usage, err
			}
			usage.Items = append(usage.Items, ResourceUsage{Resource: resource, Used: used, Quota: s.quotas[resource], Setting: resource.Setting()})
		}
		return usage, nil
	})
	return usage, control.Missing(err, "organisation")
}

func (s *Service) measure(ctx context.Context, t store.Tenant, resource model.Resource) (int64, error) {
	if resource == model.PolicyBytesResource {
		return s.policies.Bytes(ctx, t)
	}
	return t.Usage().Of(ctx, resource)
}
