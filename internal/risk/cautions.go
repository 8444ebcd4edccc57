package risk

import (
	"github.com/toolgate/toolgate/internal/wire"
)

// Caution is a way for agents to reach a server's data that no rule for a tool covers, or a fault that no rule can mend.
type Caution struct {
	Kind    string `json:"kind" enum:"resources,roots,name_clash"`
	Message string `json:"message"`
}

func cautions(facts Facts) []Caution {
	found := []Caution{}
	if offered, _ := wire.ParseObject(facts.Capabilities); offered.Get("resources").Kind() == '{' {
		found = append(found, Caution{"resources", "This server has resources, which may hold the same data as its tools. " +
			"Rules for tools and the default do not cover them: agents can read them unless the policy has a rule under resources."})
	}
	if facts.AsksForRoots {
		found = append(found, Caution{"roots", "This server asks its clients for roots, and may use the folders that an agent names in place of its own. " +
			`That is stopped only if the policy has "roots/*": deny under methods.`})
	}
	return append(found, clashCautions(facts.Tools)...)
}
