package simulate

import (
	"time"

	"github.com/toolgate/toolgate/internal/policy"
)

// slidingCount is a sliding count that rounds as the workers' do: calls within 1% of the window share a slot, which frees a
// whole window after the last of them.
type slidingCount struct {
	window time.Duration
	total  amount
	opened time.Time // of the newest slot
	slots  []slot
}

type slot struct {
	latest time.Time
	amount
}

// amount is known to lie between two bounds.
type amount struct {
	least, most int64
}

func (c *slidingCount) expire(now time.Time) {
	for len(c.slots) > 0 && now.Sub(c.slots[0].latest) > c.window {
		c.total.least -= c.slots[0].least
		c.total.most -= c.slots[0].most
		c.slots = c.slots[1:]
	}
}

func (c *slidingCount) add(now time.Time, cost amount) {
	if len(c.slots) == 0 || now.Sub(c.opened) >= c.window/100 {
		c.opened, c.slots = now, append(c.slots, slot{})
	}
	newest := &c.slots[len(c.slots)-1]
	// No limit is above policy.MaxLimit, so more would change no answer, and could overflow.
	cost.most = min(cost.most, policy.MaxLimit-newest.most)
	newest.latest, newest.least, newest.most = now, newest.least+cost.least, newest.most+cost.most
	c.total.least += cost.least
	c.total.most += cost.most
}

// frees returns when at least excess will have run out.
func (c *slidingCount) frees(excess int64) (at time.Time) {
	for i := 0; i < len(c.slots) && excess > 0; i++ {
		excess, at = excess-c.slots[i].least, c.slots[i].latest
	}
	return at.Add(c.window)
}
