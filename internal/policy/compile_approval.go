package policy

import (
	"time"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

const (
	maxHold    = 10 * time.Minute
	minExpires = time.Second
	maxExpires = 7 * syntax.Day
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

var approvalKeys = syntax.Keys("hold", "expires")

func (c *compiler) approval(n *syntax.Node, path string) Approval {
	approval := defaultApproval
	c.Fields(n, path, approvalKeys, func(key string, value *syntax.Node, path string) {
		if key == "hold" {
			approval.Hold = c.Duration(value, path, 0, maxHold, "from 0s to 10m")
		} else {
			approval.Expires = c.Duration(value, path, minExpires, maxExpires, "from 1s to 7d")
		}
	})
	return approval
}
