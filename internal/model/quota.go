package model

import (
	"math"
	"strings"
)

// Resource is something of which the operator lets a tenant have only so much. Resources are part of the API.
type Resource string

// The resources. All but the last two are an organisation's.
const (
	ServersResource            Resource = "servers"
	AgentsResource             Resource = "agents"
	IssuersResource            Resource = "issuers"
	TokensResource             Resource = "tokens"
	InvitationsResource        Resource = "invitations"
	GroupsResource             Resource = "groups"
	GroupMembersResource       Resource = "group_members" // of all groups together
	SCIMUsersResource          Resource = "scim_users"
	ScansResource              Resource = "scans"
	PolicyBytesResource        Resource = "policy_bytes"
	PolicyVersionsResource     Resource = "policy_versions"
	PolicyHistoryBytesResource Resource = "policy_history_bytes"
	ApprovalBytesResource      Resource = "approval_bytes"
	AuditBytesResource         Resource = "audit_bytes"
	OrganizationsResource      Resource = "organizations"    // that one account owns
	CatalogRequestsResource    Resource = "catalog_requests" // of one catalogue token in a day
)

// Setting names the variable that sets the resource's quota.
func (r Resource) Setting() string { return "TOOLGATE_QUOTA_" + strings.ToUpper(string(r)) }

// InBytes reports whether the resource is measured in bytes, and not counted.
func (r Resource) InBytes() bool { return strings.HasSuffix(string(r), "_bytes") }

// Quotas is the most of each resource that a tenant may have.
type Quotas map[Resource]int64

// CatalogRequests is the most requests a day that a catalogue token has, whatever quota it was made with.
func (q Quotas) CatalogRequests() int { return int(min(q[CatalogRequestsResource], math.MaxInt32)) }

// DefaultQuotas are well above real use, in which an organisation has up to 500 servers and 2,000 agents.
func DefaultQuotas() Quotas {
	return Quotas{
		ServersResource:            5000,
		AgentsResource:             20_000,
		IssuersResource:            1000,
		TokensResource:             5000,
		InvitationsResource:        5000,
		GroupsResource:             5000,
		GroupMembersResource:       500_000,
		SCIMUsersResource:          100_000,
		ScansResource:              10_000,
		PolicyBytesResource:        128 << 20,
		PolicyVersionsResource:     100_000,
		PolicyHistoryBytesResource: 1 << 30,
		ApprovalBytesResource:      1 << 30,
		AuditBytesResource:         4 << 40,
		OrganizationsResource:      100,
		CatalogRequestsResource:    1_000_000,
	}
}
