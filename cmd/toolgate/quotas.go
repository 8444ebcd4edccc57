package main

import (
	"fmt"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/toolgate/toolgate/internal/model"
)

// quotaSettings bound what one tenant can store. Every process should be given the same.
type quotaSettings struct {
	QuotaServers            int64 `default:"${servers}" env:"TOOLGATE_QUOTA_SERVERS" help:"How many servers an organisation may have."`
	QuotaAgents             int64 `default:"${agents}" env:"TOOLGATE_QUOTA_AGENTS" help:"How many agents."`
	QuotaIssuers            int64 `default:"${issuers}" env:"TOOLGATE_QUOTA_ISSUERS" help:"How many issuer entries, by which workloads act as agents."`
	QuotaTokens             int64 `default:"${tokens}" env:"TOOLGATE_QUOTA_TOKENS" help:"How many API tokens."`
	QuotaInvitations        int64 `default:"${invitations}" env:"TOOLGATE_QUOTA_INVITATIONS" help:"How many open invitations."`
	QuotaGroups             int64 `default:"${groups}" env:"TOOLGATE_QUOTA_GROUPS" help:"How many groups."`
	QuotaGroupMembers       int64 `default:"${group_members}" env:"TOOLGATE_QUOTA_GROUP_MEMBERS" help:"How many emails its groups may list in all."`
	QuotaSCIMUsers          int64 `default:"${scim_users}" env:"TOOLGATE_QUOTA_SCIM_USERS" help:"How many users SCIM may hold." name:"quota-scim-users"`
	QuotaScans              int64 `default:"${scans}" env:"TOOLGATE_QUOTA_SCANS" help:"How many scans it may ask for in an hour."`
	QuotaPolicyBytes        int64 `default:"${policy_bytes}" env:"TOOLGATE_QUOTA_POLICY_BYTES" help:"How much memory its policies may take once compiled."`
	QuotaPolicyVersions     int64 `default:"${policy_versions}" env:"TOOLGATE_QUOTA_POLICY_VERSIONS" help:"How many versions of its policies are kept."`
	QuotaPolicyHistoryBytes int64 `default:"${policy_history_bytes}" env:"TOOLGATE_QUOTA_POLICY_HISTORY_BYTES" help:"How large those versions may be together."`
	QuotaApprovalBytes      int64 `default:"${approval_bytes}" env:"TOOLGATE_QUOTA_APPROVAL_BYTES" help:"How large its approvals may be together."`
	QuotaAuditBytes         int64 `default:"${audit_bytes}" env:"TOOLGATE_QUOTA_AUDIT_BYTES" help:"How large its audit log may grow before its calls are refused."`
	QuotaOrganizations      int64 `default:"${organizations}" env:"TOOLGATE_QUOTA_ORGANIZATIONS" help:"How many organisations an account may own."`
	QuotaCatalogRequests    int64 `default:"${catalog_requests}" env:"TOOLGATE_QUOTA_CATALOG_REQUESTS" help:"The most requests a day that a catalogue token may have."`
}

// quotaDefaults fills in the defaults of quotaSettings.
func quotaDefaults() kong.Vars {
	defaults := kong.Vars{}
	for resource, quota := range model.DefaultQuotas() {
		defaults[string(resource)] = strconv.FormatInt(quota, 10)
	}
	return defaults
}

func (s *quotaSettings) quotas() model.Quotas {
	return model.Quotas{
		model.ServersResource:            s.QuotaServers,
		model.AgentsResource:             s.QuotaAgents,
		model.IssuersResource:            s.QuotaIssuers,
		model.TokensResource:             s.QuotaTokens,
		model.InvitationsResource:        s.QuotaInvitations,
		model.GroupsResource:             s.QuotaGroups,
		model.GroupMembersResource:       s.QuotaGroupMembers,
		model.SCIMUsersResource:          s.QuotaSCIMUsers,
		model.ScansResource:              s.QuotaScans,
		model.PolicyBytesResource:        s.QuotaPolicyBytes,
		model.PolicyVersionsResource:     s.QuotaPolicyVersions,
		model.PolicyHistoryBytesResource: s.QuotaPolicyHistoryBytes,
		model.ApprovalBytesResource:      s.QuotaApprovalBytes,
		model.AuditBytesResource:         s.QuotaAuditBytes,
		model.OrganizationsResource:      s.QuotaOrganizations,
		model.CatalogRequestsResource:    s.QuotaCatalogRequests,
	}
}

func (s *quotaSettings) checkQuotas() error {
	for resource, quota := range s.quotas() {
		if quota < 1 {
			return fmt.Errorf("%s must be at least 1", resource.Setting())
		}
	}
	return nil
}
