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
	var described []finding
	namedAsRead, describedAsRead, summarised := v.saysRead(name), false, false
	for i, sentence := range prose {
		summary := !summarised && i < 2
		for _, a := range v.sentenceActs(proseWords(sentence), summary) {
			f := v.judge(a, fromDescription, sentence)
			if summary && !summarised {
				summarised, describedAsRead = true, f.Category == Read
			}
			// A vague verb counts only in the summary, and not against the name: "search_logs" may "run a query".
			if f.unsettled && (namedAsRead || !summary) || f.Category == Read && !summary {
				continue
			}
			described = append(described, f)
		}
	}
	var found []finding
	for _, a := range v.nameActs(name, describedAsRead) {
		// "open_record" only reads if its description says "Returns the record".
		if f := v.judge(a, fromName, rawName); !f.unsettled || f.Category != Write || !describedAsRead {
			found = append(found, f)
		}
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
	verb, ok := v.verb(word)
	return verb, ok && verb.base == word
}

// verb also knows the verbs that "un" makes of others: to undo a change is a change.
func (v *vocabulary) verb(word string) (verb, bool) {
	if known, ok := v.verbs[word]; ok {
		return known, true
	}
	stem, undoes := strings.CutPrefix(word, "un")
	if undone, ok := v.verbs[stem]; undoes && ok && undone.Category != Read {
		return verb{effect: v.verbs["modify"].effect, base: "un" + undone.base}, true
	}
	return verb{}, false
}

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
	gist := strings.Join(append([]string{a.word}, a.object...), " ")
	f := finding{effect: a.effect, source: source, quote: text, gist: gist, unsettled: a.vague}
	object := a.object
	if len(object) == 0 && len(a.context) > 0 {
		object, f.gist = a.context, strings.Join(a.context, " ")+" "+a.word
	}
	for _, rule := range v.objects {
		if !rule.Verbs[a.base] && !slices.Contains(rule.After, f.Category) {
			continue
		}
		if _, ok := rule.Objects.find(object); !ok {
			continue
		}
		if _, excused := rule.Unless.find(object); !excused && (rule.Effect.harm() > f.harm() || f.unsettled) {
			f.effect, f.unsettled = rule.Effect, false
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
