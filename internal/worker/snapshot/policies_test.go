package snapshot

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

func TestEqualPoliciesAreSharedWhileInUse(t *testing.T) {
	var shared policies
	compile := func(text string) *policy.Policy {
		compiled, _, err := shared.compile(text)
		require.NoError(t, err)
		return compiled
	}
	kept := compile("default: allow")
	assert.Equal(t, policy.Deny, compile("default: deny").Decide(policy.Call{}).Action)
	_, _, err := shared.compile("default: perhaps")
	require.Error(t, err)

	assert.Eventually(t, func() bool {
		runtime.GC()
		shared.mu.Lock()
		defer shared.mu.Unlock()
		return len(shared.byText) == 1
	}, time.Minute, time.Millisecond, "one that nothing uses is forgotten")
	assert.Same(t, kept, compile("default: allow"))
}
