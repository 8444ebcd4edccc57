//go:build !linux

package graceful

import (
	"context"
	"net"
)

// emptyBacklog needs Linux's socket filters. Elsewhere, a connection made in
// the instant that the listener closes is reset.
func emptyBacklog(context.Context, net.Listener) {}
