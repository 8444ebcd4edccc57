package analyze

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestALabelThatNoToolHasIsWarnedOf(t *testing.T) {
	source, err := policy.Load([]byte(`labels: {snapshot: [backed_up]}
flows:
  - {after: [untrustd, pii], calls: [outbound, write], action: deny}
  - {unless: [backed_up, pii], calls: [destructive], action: deny}`))
	require.NoError(t, err)
	var got []string
	for _, w := range Warnings(source, policy.ServerTools{}, &Names{Labels: []string{"pii"}}) {
		got = append(got, w.String())
	}
	require.Len(t, got, 2)
	assert.Regexp(t, `line 3.*no tool has the label "untrustd".*did you mean "untrusted"`, got[0])
	assert.Regexp(t, `line 4.*no tool here has the label "pii"`, got[1], "another server's success does not count")
}

func TestLooserFlowsAndLabels(t *testing.T) {
	tools := policy.NewServerTools([]policy.KnownTool{{Tool: policy.Tool{Name: "get", Category: "read", Proposed: policy.ProposedLabels{Private: true}}}})
	const before = "flows: [{after: [a, b], unless: [c], calls: [x, y], action: require_approval, agents: [ci]}]"
	for after, looser := range map[string]bool{
		before: false,
		"flows: [{after: [a], calls: [x, y, z], action: deny, within: 2h}]":        false,
		"flows: [{after: [a, b], unless: [c, d], calls: [x, y], action: deny}]":    false,
		before + "\nlabels: {get: [untrusted]}":                                    false,
		"flows: []":                                                                true,
		"flows: [{after: [a, b, c], calls: [x, y], action: deny}]":                 true,
		"flows: [{after: [a], calls: [x], action: deny}]":                          true,
		"flows: [{after: [a], calls: [x, y], action: deny, within: 59m}]":          true,
		"flows: [{unless: [c], calls: [x, y], action: deny, within: 2h}]":          true,
		"flows: [{after: [a], calls: [x, y], action: deny, match: traced}]":        true,
		"flows: [{after: [a], calls: [x, y], action: deny, agents: [other]}]":      true,
		"flows: [{after: [a], calls: [x, y], action: deny, when: 'has(args.to)'}]": true,
		before + "\nlabels: {get: [-private]}":                                     true,
		before + "\nlabels: {'*': [c]}":                                            true,
	} {
		was, wasErr := policy.Parse([]byte(before))
		now, err := policy.Parse([]byte(after))
		require.NoError(t, wasErr)
		require.NoError(t, err)
		assert.Equal(t, looser, len(Loosenings(was, now, tools)) > 0, after)
	}
}
