package policies

import (
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

// ToolRule is a policy.Reach as people see it.
type ToolRule struct {
	Action      string   `json:"action" enum:"allow,require_approval,deny,hide"`
	Rule        string   `json:"rule" example:"tools.pve_delete_vm"`
	Policy      string   `json:"policy" enum:"server,organization" doc:"The policy that the rule is in"`
	Conditional bool     `json:"conditional" doc:"Some agents, people or arguments get less"`
	Limits      []string `json:"limits"`
	Recommended bool     `json:"recommended,omitzero" doc:"It comes from default: recommended, and so follows the tool's class"`
}

// DescribeReach puts a reach into words.
func DescribeReach(reach policy.Reach) ToolRule {
	rule := ToolRule{Action: reach.Action.String(), Rule: reach.Rule, Policy: policyOf(reach.Rule), Conditional: reach.Conditional, Recommended: reach.Recommended}
	for _, limit := range reach.Limits {
		rule.Limits = append(rule.Limits, limit.String())
	}
	return rule
}

func policyOf(rule string) string {
	if policy.IsOrgRule(rule) {
		return "organization"
	}
	return "server"
}

// Tool is a stored tool as a policy sees it.
func Tool(tool model.Tool) policy.Tool {
	record := tool.Record()
	return policy.Tool{
		Name: tool.Name, Category: string(record.Category), Severity: string(record.Severity), Proposed: record.Proposed(),
		Changed: tool.Status() != model.Accepted, Clashes: tool.Clashes,
	}
}
