package admit

import (
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
)

// Ticket is what a message needs in order to be forwarded. Only [Gate.Admit] can make one
// for a tool call, and only once that call is allowed, counted and recorded. The zero value covers nothing.
type Ticket struct {
	server       uuid.UUID
	method, tool string

	record    *audit.Call
	limits    []Limit
	chargedAt int64 // microseconds on Redis's clock; zero unless every limit was charged
}

// Unrecorded returns the ticket of a message that needs no count and no record. A tool call or a read never gets one.
func Unrecorded(server uuid.UUID, method string) Ticket {
	if method == wire.MethodToolsCall || wire.ReadMethod(method) != "" {
		return Ticket{}
	}
	return Ticket{server: server, method: method}
}

// Covers reports whether the ticket was made for this message to this server.
func (t Ticket) Covers(server uuid.UUID, msg *wire.Message) bool {
	return t.server != uuid.Nil && t.server == server && t.method == msg.Method && t.tool == msg.Tool
}

// Record returns what was written to the audit log, or nil if nothing was.
func (t Ticket) Record() *audit.Call { return t.record }
