package admit

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/redis/go-redis/v9"
)

//go:embed refund.lua
var refundSource string

var refundScript = redis.NewScript(refundSource)

// Refund gives back what a ticket charged to Refundable limits. Call it at most once, and only for a call that
// certainly never left. If it fails the charge stands, which errs on the side of the limit.
func (g *Gate) Refund(ctx context.Context, ticket Ticket) error {
	var keys []string
	args := []any{ticket.chargedAt}
	for _, limit := range ticket.limits {
		if limit.Refundable {
			keys, args = append(keys, limit.key(keyBase(ticket.record.OrgID))), append(args, limit.Cost, limit.Window.Microseconds())
		}
	}
	if len(keys) == 0 || ticket.chargedAt == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	if err := refundScript.Run(ctx, g.redis, keys, args...).Err(); err != nil {
		return fmt.Errorf("run refund script: %w", err)
	}
	return nil
}
