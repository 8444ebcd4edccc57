package control

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVisitorCountsResetAndStayBounded(t *testing.T) {
	var counts visitorCounts
	now, first := time.Now(), netip.MustParseAddr("10.0.0.0")
	for range visitsPerMinute {
		require.NoError(t, counts.admit(first, now))
	}
	var refusal *Error
	require.ErrorAs(t, counts.admit(first, now.Add(58500*time.Millisecond)), &refusal)
	assert.Equal(t, 2*time.Second, refusal.RetryAfter)

	now = now.Add(time.Minute)
	refused := 0
	for address, n := first, 0; n < maxVisitors+visitsPerMinute+7; address, n = address.Next(), n+1 {
		if counts.admit(address, now) != nil {
			refused++
		}
	}
	assert.Equal(t, 7, refused)
	assert.Len(t, counts.visits, maxVisitors+1)
	assert.NoError(t, counts.admit(first, now), "a crowd does not shut out those who came before it")
}
