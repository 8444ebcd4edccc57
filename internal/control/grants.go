package control

import (
	"slices"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

// Granted reports whether an agent may call a server, by its slug or by a glob.
func Granted(agent model.Agent, server string) bool {
	return slices.ContainsFunc(agent.Servers, func(grant string) bool { return policy.MatchGlob(grant, server) })
}
