package duplex

import "github.com/toolgate/toolgate/internal/wire"

// routeUnreadable takes what is not JSON-RPC. If it was meant to be, somebody is waiting, and is told.
func (c *Conn) routeUnreadable(data []byte) {
	if c.options.Stray != nil {
		c.options.Stray(data)
	}
	switch outline := wire.OutlineOf(data); {
	case outline.IsAnswer():
		c.mu.Lock()
		defer c.mu.Unlock()
		if answered := c.find(outline.ID); answered != nil {
			c.fail(answered, wire.ErrMalformedAnswer)
		}
	case outline.IsRequest():
		go c.notice(wire.ErrMalformedRequest.Reply(outline.ID))
	}
}
