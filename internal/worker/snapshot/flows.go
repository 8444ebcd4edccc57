package snapshot

import (
	"time"

	"github.com/toolgate/toolgate/internal/policy"
)

// Flows is what all of an organisation's policies ask to be noted of replies. One server's flow can go by another's.
type Flows struct {
	Any       bool
	TracesFor time.Duration // zero if no flow is traced
}

func flowsOf(servers map[string]*Server) (flows Flows) {
	for _, server := range servers {
		for _, p := range []*policy.Policy{server.Policy.Own, server.Policy.Org} {
			if p != nil {
				flows = Flows{flows.Any || len(p.Flows) > 0, max(flows.TracesFor, p.TracesFor())}
			}
		}
	}
	return flows
}
