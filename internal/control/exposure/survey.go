package exposure

import (
	"slices"

	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
)

// survey is an organisation's servers and toolsets, as of one instant.
type survey struct {
	servers  []policies.GovernedServer
	toolsets []model.Toolset
	open     map[string][]openTool // of the servers whose rules are the same for every agent
}

// openTool is one that an agent can call with no person asked, for some person and arguments.
type openTool struct {
	name      string
	isRead    bool
	labels    policy.ProposedLabels
	stoppedBy string // a flow, once the agent has read both
}

func (s survey) openTools(agent string, server policies.GovernedServer) []openTool {
	open, known := s.open[server.Slug]
	if known {
		return open
	}
	add := func(tool policy.Tool, isRead bool) {
		open = append(open, openTool{tool.Name, isRead, policy.Propose(server.Rules.Labels(tool)), server.Rules.FlowThatStops(agent, tool)})
	}
	for _, tool := range server.Known.All() {
		if server.Rules.ReachOf(agent, tool.Tool).Action == policy.Allow {
			add(tool.Tool, false)
		}
	}
	offered, _ := wire.ParseObject(server.Profile.Capabilities)
	for _, read := range [][2]string{{"prompts", wire.MethodPromptsGet}, {"resources", wire.MethodResourcesRead}} {
		if capability, method := read[0], read[1]; offered.Get(capability) != nil && server.Rules.MayReadUnasked(agent, method) {
			add(policy.ReadAsTool(method), true)
		}
	}
	if !server.Rules.NamesAgents() {
		s.open[server.Slug] = open
	}
	return open
}

// selection tells which of a server's tools are at a URL that the agent may use.
func (s survey) selection(agent model.Agent, server string) func(openTool) bool {
	isMember, whole := false, len(agent.OnlyToolsets) == 0
	var names []string
	for _, set := range s.toolsets {
		for _, member := range set.Members {
			if member.Server == server && slices.Contains(agent.OnlyToolsets, set.Slug) {
				isMember, whole, names = true, whole || member.Tools == nil, append(names, member.Tools...)
			}
		}
	}
	selected := policy.NewPatterns(names)
	return func(tool openTool) bool { return whole || isMember && tool.isRead || selected.Match(tool.name) }
}
