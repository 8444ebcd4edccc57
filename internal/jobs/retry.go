package jobs

import (
	"math/rand/v2"
	"time"
)

// retryPauses add up to a day. They start short, since an approval waits for minutes.
var retryPauses = []time.Duration{
	time.Second, 5 * time.Second, 20 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 15 * time.Minute,
	30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 8 * time.Hour,
}

// RetryPause is the wait after a failure that had others before it, or zero after the last.
// asked is the least that the receiver wants.
func RetryPause(earlier int, asked time.Duration) time.Duration {
	if earlier >= len(retryPauses) {
		return 0
	}
	pause := retryPauses[earlier]
	return max(asked, pause-rand.N(pause/10)) //nolint:gosec // only spreads the load
}
