package demo

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestPolicyCoversEveryTool(t *testing.T) {
	rules, err := policy.Parse([]byte(Policy))
	require.NoError(t, err)
	decide := func(tool string) policy.Decision { return rules.Decide(policy.Call{Tool: policy.Tool{Name: tool}}) }

	listed, err := connect(t, "").ListTools(t.Context(), nil)
	require.NoError(t, err)
	blocked := map[string]policy.Action{}
	for _, tool := range listed.Tools {
		if action := decide(tool.Name).Action; action != policy.Allow {
			blocked[tool.Name] = action
		}
	}
	assert.Equal(t, map[string]policy.Action{
		"pve_migrate_vm":        policy.Hide,
		"pve_delete_vm":         policy.Deny,
		"pve_rollback_snapshot": policy.RequireApproval,
	}, blocked)

	assert.Equal(t, "Agents may not delete VMs.", decide("pve_delete_vm").Reason)
	limits := decide("pve_list_vms").Limits
	require.Len(t, limits, 1)
	assert.Equal(t, time.Minute, limits[0].Window)
	assert.Equal(t, 10*limits[0].Cost, limits[0].Max)
}
