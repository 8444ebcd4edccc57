package risk

import (
	"slices"
	"strings"
)

// act is a verb as one tool uses it.
type act struct {
	verb
	word    string
	object  []string // the words that it governs
	context []string // where else its object may stand: the rest of a name, as in "invoice_pay"
}

// verbFindings reads the verbs of the name and the description together, since each settles doubts about the other.
func (v *vocabulary) verbFindings(rawName string, name, prose []string) []finding {
	var found []finding
	var lead *act
	var described []finding
	for i, sentence := range prose {
		for _, a := range v.sentenceActs(proseWords(sentence), i == 0 || i == 1 && lead == nil) {
			if lead == nil && i < 2 {
				lead = &a
			} else if a.Category == Read {
				continue
			}
			f := v.judge(a, fromDescription, sentence)
			if a.vague && f.effect == a.effect && v.saysRead(name) {
				continue // "Run a search" or "Generate a report", from a tool whose name says that it reads
			}
			described = append(described, f)
		}
	}
	describedAsRead := len(described) > 0 && described[0].Category == Read
	for _, a := range v.nameActs(name, describedAsRead) {
		found = append(found, v.judge(a, fromName, rawName))
	}
	return append(found, described...)
}

func (v *vocabulary) saysRead(name []string) bool {
	acts := v.nameActs(name, true)
	return len(acts) > 0 && !slices.ContainsFunc(acts, func(a act) bool { return v.judge(a, fromName, "").Category != Read })
}

// nameActs finds the verbs of a name. Many words are nouns too ("get_workflow_run", "release_list"), so such a word
// counts only where no surer verb does, or after "and".
func (v *vocabulary) nameActs(name []string, describedAsRead bool) []act {
	var sure, doubtful []act
	for i, word := range name {
		verb, ok := v.nameVerb(word)
		if !ok {
			continue
		}
		a := act{verb: verb, word: word, object: v.object(name[i+1:]), context: name[:i]}
		joined := i > 0 && v.Joiners[name[i-1]]
		last := i == len(name)-1
		switch {
		case joined && !(verb.alsoNoun && describedAsRead):
			sure = append(sure, a)
		case len(sure) > 0 && (verb.alsoNoun || verb.Category == Read || describedAsRead && !last):
			// part of the object, as in "get_create_options"
		case verb.alsoNoun:
			doubtful = append(doubtful, a)
		default:
			sure = append(sure, a)
		}
	}
	if describedAsRead {
		if len(sure) == 0 && len(doubtful) > 0 && (doubtful[0].Category == Read || v.opensName(doubtful[0], name)) {
			return doubtful[:1]
		}
		return sure
	}
	if len(doubtful) == 0 {
		return sure
	}
	if len(sure) == 0 {
		// A name has its verb at the front or at the end.
		if end := doubtful[len(doubtful)-1]; len(doubtful) > 1 && len(end.context) == len(name)-1 && !v.opensName(doubtful[0], name) {
			return []act{doubtful[0], end}
		}
		return doubtful[:1]
	}
	// In "drop_search_index" or "archive_list" the first word may well be the verb.
	if first := doubtful[0]; first.Category != Read && sure[0].Category == Read && sure[0].base != "get" && len(first.context) == 0 {
		return append(sure, first)
	}
	return sure
}

// opensName reports whether a name starts with the act and is not the name of a report, such as "build_status".
func (v *vocabulary) opensName(a act, name []string) bool {
	return len(a.context) == 0 && !v.Reports.has(name[len(name)-1])
}

// nameVerb looks a word up as a name would use it: "runs" and "updates" are plurals there.
func (v *vocabulary) nameVerb(word string) (verb, bool) {
	verb, ok := v.verbs[word]
	return verb, ok && verb.base == word
}

// sentenceActs finds what a sentence says the tool does: its opening verb, the verbs joined to that one, and those
// after "will" or "also". Past the summary, an imperative is advice to the model and not a claim about the tool.
func (v *vocabulary) sentenceActs(words []string, summary bool) []act {
	var acts []act
	opening, negated, thirdPerson := true, false, false
	for i, word := range words {
		if v.Negations[word] || strings.HasSuffix(word, "n't") || strings.HasSuffix(word, "n’t") {
			negated = true
		} else if word == "but" {
			negated = false
		}
		verb, isVerb := v.verbs[word]
		if !isVerb || negated {
			label := summary && len(acts) == 0 && i < 4 && word == ":"
			opening = label || opening && (v.Openers[word] || strings.HasSuffix(word, "ly"))
			continue
		}
		inflected, rest := word != verb.base, words[i+1:]
		var counts bool
		switch {
		case opening:
			counts = summary || inflected && (!verb.alsoNoun || v.takesObject(rest)) || v.announced(words[:i])
			thirdPerson = inflected
		case v.announced(words[:i]):
			counts = !verb.alsoNoun || v.takesObject(rest)
		case len(acts) > 0 && v.joined(words[:i]):
			counts = inflected == thirdPerson && (!verb.alsoNoun && !inflected || v.takesObject(rest) || !verb.alsoNoun && summary && len(rest) > 0)
		}
		if opening = false; counts {
			acts = append(acts, act{verb: verb, word: word, object: v.object(rest)})
		}
	}
	return acts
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

// object returns the noun phrase that words start with.
func (v *vocabulary) object(words []string) []string {
	const longest = 6
	words = words[:min(len(words), longest)]
	if end := slices.IndexFunc(words, func(word string) bool { return v.Boundaries[word] }); end >= 0 {
		return words[:end]
	}
	return words
}

// judge turns an act into a finding. Its object may change its effect: "create" is a write, "create refund" is not.
func (v *vocabulary) judge(a act, source, text string) finding {
	f := finding{a.effect, source, text, strings.Join(append([]string{a.word}, a.object...), " ")}
	object := a.object
	if len(object) == 0 && len(a.context) > 0 {
		object, f.gist = a.context, strings.Join(a.context, " ")+" "+a.word
	}
	for _, rule := range v.objects {
		if !rule.Verbs[a.base] && !slices.Contains(rule.After, a.Category) {
			continue
		}
		if _, ok := rule.Objects.find(object); !ok {
			continue
		}
		if _, excused := rule.Unless.find(object); !excused && (rule.Effect.harm() > f.harm() || a.vague && f.effect == a.effect) {
			f.effect = rule.Effect
		}
	}
	return f
}

// reportFindings is the last resort: a name with no verb that ends in the like of "status" names what it returns.
func (v *vocabulary) reportFindings(rawName string, name []string) []finding {
	if len(name) == 0 || !v.Reports.has(name[len(name)-1]) {
		return nil
	}
	reading := act{verb: v.verbs["get"], object: name}
	f := v.judge(reading, fromName, rawName)
	if f.gist = strings.Join(name, " "); f.Severity == Low {
		f.Meaning = "is named for the information that it returns"
	}
	return []finding{f}
}
