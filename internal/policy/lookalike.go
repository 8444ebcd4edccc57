package policy

import (
	"fmt"
	"strings"
	"unicode"
)

// Lookalike returns an exact name in tools or hide that differs from name only by letter case or surrounding white
// space, unless name is itself one. A lenient server would run that tool while its rules went unasked.
func (p *Policy) Lookalike(name string) (string, bool) {
	if p.named[name] {
		return "", false
	}
	exact, ok := p.folded[fold(name)]
	return exact, ok
}

func (p *Policy) remember(name string) {
	p.named[name] = true
	if key := fold(name); p.folded[key] == "" {
		p.folded[key] = name
	}
}

// fold goes through upper case so that letters such as ſ and ı meet s and i.
func fold(name string) string {
	// JavaScript's trim also takes the byte order mark for white space.
	name = strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name)
}

// RuleLookalike is the Rule of a call whose name is a variant of a tool's.
const RuleLookalike = "lookalike"

func (ts ServerTools) lookalike(p *Policy, name string) (Decision, bool) {
	if ts.Has(name) {
		return Decision{}, false
	}
	actual, found := ts.folded[fold(name)]
	if !found {
		actual, found = p.Lookalike(name)
	}
	return Decision{Action: Hide, Rule: RuleLookalike, Reason: fmt.Sprintf("The name is a variant of %q.", actual)}, found
}
