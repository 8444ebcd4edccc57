package control

import (
	"context"
	"time"
)

const leaseStepTime = 5 * time.Second

// despiteShutdown is for a step that takes or returns a lease. Cut short, it could leave one held by nobody.
func despiteShutdown(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), leaseStepTime)
}
