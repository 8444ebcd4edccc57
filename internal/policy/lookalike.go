package policy

import (
	"fmt"

	"github.com/toolgate/toolgate/internal/wire"
)

// Lookalike returns an exact name in tools or hide that wire.Fold makes the same as name, unless name is itself one.
// A lenient server would run that tool while its rules went unasked.
func (p *Policy) Lookalike(name string) (string, bool) {
	if p.named[name] {
		return "", false
	}
	exact, ok := p.folded[wire.Fold(name)]
	return exact, ok
}

func (p *Policy) remember(name string) {
	p.named[name] = true
	if key := wire.Fold(name); p.folded[key] == "" {
		p.folded[key] = name
	}
}

// RuleLookalike is the Rule of a call whose name is a variant of a tool's.
const RuleLookalike = "lookalike"

func (ts ServerTools) lookalike(p Combined, name string) (Decision, bool) {
	if ts.Has(name) {
		return Decision{}, false
	}
	actual, found := ts.folded[wire.Fold(name)]
	if !found {
		actual, found = p.Lookalike(name)
	}
	return Decision{Action: Hide, Rule: RuleLookalike, Reason: fmt.Sprintf("The name is a variant of %q.", actual)}, found
}
