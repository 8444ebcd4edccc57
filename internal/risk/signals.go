package risk

import (
	"slices"
	"strings"
)

// selectorFindings reads the choices of a parameter such as "action", which can hide a delete behind a mild name.
func (v *vocabulary) selectorFindings(parameters []*parameter) []finding {
	var found []finding
	for _, p := range parameters {
		name := nameWords(p.name)
		if len(name) == 0 || !v.Selectors[name[len(name)-1]] {
			continue
		}
		for _, choice := range p.choices {
			for _, a := range v.nameActs(nameWords(choice), false) {
				// That one choice reads says nothing of the others.
				if f := v.judge(a, fromSchema, p.name+": "+choice); f.Category != Read && !f.unsettled {
					f.gist = f.quote
					found = append(found, f)
				}
			}
		}
	}
	return found
}

func (v *vocabulary) parameterFindings(parameters []*parameter, changing bool) []finding {
	var found []finding
	for _, p := range parameters {
		name := strings.Join(nameWords(p.name), "_")
		for _, rule := range v.parameters {
			if rule.Names.has(name) && (changing || !rule.Changing) && rule.fits(p) {
				text := strings.TrimSuffix(p.name+": "+p.description, ": ")
				found = append(found, finding{effect: rule.Effect, source: fromSchema, quote: text, gist: p.name})
			}
		}
	}
	return found
}

func (r parameterRule) fits(p *parameter) bool {
	if r.Switch {
		return slices.Contains(p.types, "boolean")
	}
	words := proseWords(p.description)
	_, described := r.Described.find(words)
	_, excused := r.Unless.find(words)
	return p.freeText() && !excused && (described || r.Described == nil)
}

func (v *vocabulary) phraseFindings(prose []string, changing bool) []finding {
	var found []finding
	for _, sentence := range prose {
		lower := strings.ToLower(sentence)
		for _, rule := range v.phrases {
			if rule.Changing && !changing {
				continue
			}
			at := rule.Pattern.locate(lower)
			if at == nil || v.negated(lower[:at[0]]) {
				continue
			}
			text := lower[at[0]:at[1]]
			if len(lower) == len(sentence) {
				text = sentence[at[0]:at[1]]
			}
			found = append(found, finding{effect: rule.Effect, source: fromDescription, quote: text, gist: text})
		}
	}
	return found
}

// negated reports whether one of the last few words before a phrase denies it.
func (v *vocabulary) negated(before string) bool {
	const reach = 3
	words := proseWords(before)
	return slices.ContainsFunc(words[max(0, len(words)-reach):], v.negates)
}
