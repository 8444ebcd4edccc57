package risk

import (
	"slices"
	"strings"
)

// sentenceActs finds what a sentence says the tool does: its opening verb, the verbs joined to that one, and those
// after "it will" or "it also". Past the summary, an imperative is advice to the model and not a claim about the tool.
func (v *vocabulary) sentenceActs(words []string, summary bool) []act {
	const longestLabel = 6 // as in "Step 1: List the tables"
	var acts []act
	var denial negation
	var aside, examples, thirdPerson bool
	opening, lastAct := true, 0
	for i, word := range words {
		before, rest := words[:i], words[i+1:]
		verb, isVerb := v.verb(word)
		isVerb = isVerb && (i == 0 || before[i-1] != "user") // "when the user asks to"
		if denial.covers(word, v.negates(word), isVerb) || !isVerb || v.idle(verb, word, rest) {
			label := summary && len(acts) == 0 && i < longestLabel && word == ":"
			opening = label || opening && (v.Openers[word] || strings.HasSuffix(word, "ly"))
			aside = aside && word != "then"
			examples = examples || v.Examples[word] && len(acts) > 0 && acts[0].Category == Read
			continue
		}
		inflected := word != verb.base
		surely := !verb.alsoNoun && !examples || v.takesObject(rest)
		var counts bool
		switch {
		case opening:
			listed := i == 0 && len(rest) > 0 && rest[0] == ":" && !verb.alsoNoun // "- delete: removes the item"
			counts = summary || listed || inflected && surely || v.announced(before)
			thirdPerson = inflected
		case v.announced(before):
			counts = surely
		case len(acts) > 0 && v.joined(before):
			paired := lastAct == i-2 || lastAct == i-3 && v.Joiners[words[i-2]] // "Find and update records"
			counts = !aside && inflected == thirdPerson && (surely || paired && summary)
		default:
			// In "List the ids needed to create or update a page", "update" goes with "create".
			aside = aside || v.Asides[before[i-1]]
		}
		if opening = false; counts {
			acts, lastAct = append(acts, act{verb: verb, word: word, object: v.object(rest)}), i
		}
	}
	return acts
}

// negation follows a "not" through a sentence. In "does not change or delete files" it reaches every verb, and in
// "finds files that are not used and deletes them" none.
type negation struct{ open, tookVerb bool }

func (n *negation) covers(word string, negates, isVerb bool) bool {
	switch {
	case negates:
		*n = negation{open: true}
	case word == "but", word == "then", word == "and" && !n.tookVerb:
		n.open = false
	case isVerb:
		n.tookVerb = true
	}
	return n.open
}

// idle reports whether a verb says nothing here, as in "deletes nothing", "make sure" or "enables agents to".
func (v *vocabulary) idle(verb verb, word string, rest []string) bool {
	if len(rest) == 0 {
		return false
	}
	permits := verb.base == "enable" && word != verb.base && slices.Contains(rest[:min(len(rest), 3)], "to")
	return permits || rest[0] == "no" || rest[0] == "nothing" || v.Idioms[word+"_"+rest[0]]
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
