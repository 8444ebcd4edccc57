package risk

import "strings"

// sentenceActs finds what a sentence says the tool does: its opening verb, the verbs joined to that one, and those
// after "it will" or "it also". Past the summary, an imperative is advice to the model and not a claim about the tool.
func (v *vocabulary) sentenceActs(words []string, summary bool) []act {
	const longestLabel = 6 // as in "Step 1: List the tables"
	var acts []act
	var negated, aside, thirdPerson bool
	opening := true
	for i, word := range words {
		before, rest := words[:i], words[i+1:]
		negated = v.negates(word) || negated && word != "but"
		verb, isVerb := v.verb(word)
		if !isVerb || negated || len(rest) > 0 && (rest[0] == "no" || v.Idioms[word+"_"+rest[0]]) {
			label := summary && len(acts) == 0 && i < longestLabel && word == ":"
			opening = label || opening && (v.Openers[word] || strings.HasSuffix(word, "ly"))
			aside = aside && word != "then"
			continue
		}
		inflected := word != verb.base
		surely := !verb.alsoNoun || v.takesObject(rest)
		var counts bool
		switch {
		case opening:
			listed := i == 0 && len(rest) > 0 && rest[0] == ":" && !verb.alsoNoun // "- delete: removes the item"
			counts = summary || listed || inflected && surely || v.announced(before)
			thirdPerson = inflected
		case v.announced(before):
			counts = surely
		case len(acts) > 0 && v.joined(before):
			counts = !aside && inflected == thirdPerson && surely
		default:
			// In "List the ids needed to create or update a page", "update" goes with "create".
			aside = aside || v.Asides[before[i-1]]
		}
		if opening = false; counts {
			acts = append(acts, act{verb: verb, word: word, object: v.object(rest)})
		}
	}
	return acts
}

func (v *vocabulary) negates(word string) bool {
	return v.Negations[word] || strings.HasSuffix(word, "n't") || strings.HasSuffix(word, "n’t")
}

// joined reports whether the words end in "and", "or" or a comma, perhaps with an adverb after it.
func (v *vocabulary) joined(before []string) bool {
	before = withoutAdverb(before)
	return len(before) > 0 && v.Joiners[before[len(before)-1]]
}

// announced reports whether the words end in the like of "this tool will" or "it also".
func (v *vocabulary) announced(before []string) bool {
	before = withoutAdverb(before)
	n := len(before)
	return n >= 2 && v.Announcers[before[n-2]+"_"+before[n-1]]
}

func withoutAdverb(words []string) []string {
	if n := len(words); n > 0 && strings.HasSuffix(words[n-1], "ly") {
		return words[:n-1]
	}
	return words
}

func (v *vocabulary) takesObject(rest []string) bool { return len(rest) > 0 && v.Articles[rest[0]] }
