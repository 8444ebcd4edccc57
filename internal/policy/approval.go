package policy

import (
	"strings"
	"time"
)

const (
	maxHold    = 10 * time.Minute
	minExpires = time.Second
	maxExpires = 7 * day
)

// Approval is how a call waits for a person.
type Approval struct {
	// Hold is how long a request is kept open for the decision.
	Hold time.Duration
	// Expires is how long the approval waits for a decision, and then how long that decision stands.
	Expires time.Duration
}

// defaultApproval holds for less than the 30 seconds after which the least patient clients give up.
var defaultApproval = Approval{Hold: 25 * time.Second, Expires: 15 * time.Minute}

var approvalKeys = vocabulary{"key", []string{"hold", "expires"}}

func (c *compiler) approval(n *node, path string) Approval {
	approval := defaultApproval
	c.fields(n, path, approvalKeys, func(key string, value *node, path string) {
		if key == "hold" {
			approval.Hold = c.duration(value, path, 0, maxHold, "from 0s to 10m")
		} else {
			approval.Expires = c.duration(value, path, minExpires, maxExpires, "from 1s to 7d")
		}
	})
	return approval
}

func (c *compiler) duration(n *node, path string, least, most time.Duration, bounds string) time.Duration {
	text, ok := c.text(n, path)
	if !ok {
		return 0
	}
	name := path[strings.LastIndexByte(path, '.')+1:]
	milliseconds, ok := parseWindow(text)
	if !ok || milliseconds < float64(least.Milliseconds()) || milliseconds > float64(most.Milliseconds()) {
		c.addf(n.at, path, "%s must be seconds or a duration %s, not %s", name, bounds, quote(text))
		return 0
	}
	return time.Duration(milliseconds * float64(time.Millisecond))
}
