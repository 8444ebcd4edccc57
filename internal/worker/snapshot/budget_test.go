package snapshot

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/model"
)

// orgWithPolicies has a server for each letter of large, whose policy counts for a megabyte, and one called small.
func orgWithPolicies(large string) model.OrgConfig {
	config := model.OrgConfig{OrgVersion: model.OrgVersion{ID: uuid.New()}}
	add := func(slug, policy string) {
		config.Servers = append(config.Servers, model.ServerConfig{ID: uuid.New(), Slug: slug, Policy: policy, Endpoint: model.Endpoint{URL: "http://127.0.0.1:1"}})
	}
	for _, slug := range large {
		add(string(slug), "default: deny\n"+strings.Repeat("# "+strings.Repeat("x", 997)+"\n", 1000))
	}
	add("small", "default: deny")
	return config
}

func TestPoliciesBeyondAWorkersMemoryFailAlone(t *testing.T) {
	cache := newTestCache(t)
	cache.PolicyBytes = 20 << 20

	huge := cache.apply(&Org{}, orgWithPolicies("abcdefghijk"))
	require.NoError(t, huge.Server("small").Fault)
	require.NoError(t, huge.Server("j").Fault)
	require.ErrorContains(t, huge.Server("k").Fault, "this organisation's policies need more than the 10 MiB")

	for range 2 {
		require.Nil(t, cache.apply(&Org{}, orgWithPolicies("abcdefghij")).overBudget)
	}
	late := orgWithPolicies("abcdefghij")
	crowdedOut := cache.apply(&Org{}, late)
	require.ErrorContains(t, crowdedOut.Server("j").Fault, "this worker's 20 MiB for large policies are in use")
	assert.Nil(t, cache.apply(&Org{}, orgWithPolicies("abc")).overBudget, "an ordinary organisation always loads")

	cache.apply(huge, model.OrgConfig{OrgVersion: huge.OrgVersion}) // it deletes its servers
	assert.Nil(t, cache.apply(crowdedOut, late).overBudget)
}

func TestAPolicyThatTheStoreLeftOutFailsAlone(t *testing.T) {
	config := orgWithPolicies("a")
	config.Servers[0].Policy, config.Servers[0].PolicyOmitted = "", true
	org := newTestCache(t).apply(&Org{}, config)
	require.ErrorContains(t, org.Server("a").Fault, "longer than the 256 MiB that a worker reads")
	assert.NoError(t, org.Server("small").Fault)
}
