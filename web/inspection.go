package web

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/inspect"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

var resultModes = []option{
	{string(model.KeepNoResults), "None", "Only how each call ended is kept."},
	{string(model.KeepRedactedResults), "Redacted", "Kept encrypted for approvers to read, without secrets or anything that the policies look for."},
}

// findingOptions has the chosen kind too, which may be a pattern's name.
func findingOptions(chosen string) []option {
	options := []option{{label: "Any call"}, {value: "any", label: "Anything"}}
	for _, detector := range inspect.Builtin() {
		options = append(options, option{value: detector.Kind(), label: detector.Kind()})
	}
	if !slices.ContainsFunc(options, func(o option) bool { return o.value == chosen }) {
		options = append(options, option{value: chosen, label: chosen})
	}
	return options
}

// summarizeInspection is a word or two for a list of calls, or "" if inspection had nothing to say.
func summarizeInspection(call model.CallRecord) string {
	matches := 0
	for _, finding := range call.Findings {
		matches += finding.Count
	}
	switch done := call.Inspection; {
	case done.Action == "deny" && !done.Shadow:
		return "Withheld"
	case matches > 0:
		return counted(matches, "finding")
	}
	return ""
}

func explainInspection(done model.Inspection) string {
	if done.Shadow {
		return map[string]string{
			"redact": "Shadow mode let the agent have everything. Enforced, matches would have been redacted.",
			"deny":   "Shadow mode let the agent have everything. Enforced, a reply would have been withheld.",
		}[done.Action]
	}
	return cmp.Or(map[string]string{
		"flag":   "The agent got the reply unchanged.",
		"redact": "The agent got the reply with this rule's matches redacted.",
		"deny":   "A reply was withheld from the agent.",
	}[done.Action], "What was found in the arguments is not recorded.")
}

var hiddenResultWords = map[string]string{
	model.HiddenByRole:     "It is stored, and an approver can read it.",
	model.HiddenPersonal:   "It was fetched with a person's own credential, so only they can read it.",
	model.HiddenUnreadable: "It was stored under another secret key, and cannot be read.",
}

// resultParts shows a tool's texts as text, and the rest of a result member by member.
func resultParts(content jsontext.Value) (parts []argument) {
	members, err := wire.ParseObject(content)
	if err != nil {
		return []argument{{name: "result", value: indented(content)}}
	}
	blocks, _ := wire.ParseArray(members.Get("content"))
	for _, block := range blocks {
		fields, _ := wire.ParseObject(block)
		kind, _ := fields.Text("type")
		text, isText := fields.Text("text")
		if !isText {
			text = indented(block)
		}
		parts = append(parts, argument{name: cmp.Or(kind, "content"), value: text})
	}
	if len(blocks) > 0 {
		members = members.Without("content")
	}
	return append(parts, readableArguments(members.Bytes())...)
}
