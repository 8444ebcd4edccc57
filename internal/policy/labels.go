package policy

import (
	"cmp"
	"slices"

	"github.com/toolgate/toolgate/internal/wire"
)

// The labels that a tool's record can propose. A policy may add any other word.
const (
	Untrusted = "untrusted" // it returns text that outsiders can write
	Private   = "private"   // it returns the organisation's own data
	Outbound  = "outbound"  // it can carry data to outsiders
)

// ProposedLabels says which of the three a tool has unless a policy takes them away.
type ProposedLabels struct {
	Untrusted, Private, Outbound bool
}

// AllProposed is for a tool of which nothing is known.
var AllProposed = ProposedLabels{Untrusted: true, Private: true, Outbound: true}

// Propose picks the three out of any labels.
func Propose(labels []string) ProposedLabels {
	return ProposedLabels{slices.Contains(labels, Untrusted), slices.Contains(labels, Private), slices.Contains(labels, Outbound)}
}

// List returns them in alphabetical order.
func (p ProposedLabels) List() (labels []string) {
	if p.Outbound {
		labels = append(labels, Outbound)
	}
	if p.Private {
		labels = append(labels, Private)
	}
	if p.Untrusted {
		labels = append(labels, Untrusted)
	}
	return labels
}

// ReadAsTool is what labels and flows know of a resources/read or a prompts/get, whatever it names.
func ReadAsTool(method string) Tool {
	return Tool{Name: method, Category: "read", Proposed: ProposedLabels{Untrusted: true, Private: true}}
}

// ReadsAsTools is ReadAsTool for both methods.
func ReadsAsTools() []Tool {
	return []Tool{ReadAsTool(wire.MethodResourcesRead), ReadAsTool(wire.MethodPromptsGet)}
}

// LabelRules is the entries under labels.
type LabelRules struct {
	Exact map[string]LabelEdit
	Globs []LabelEdit // the least specific first
}

// LabelEdit is what one entry does to the labels of the tools that it names.
type LabelEdit struct {
	Pattern       string
	Adds, Removes []string
}

// Added returns every label that some entry adds, sorted.
func (r LabelRules) Added() (labels []string) {
	for _, edit := range r.Exact {
		labels = append(labels, edit.Adds...)
	}
	for _, edit := range r.Globs {
		labels = append(labels, edit.Adds...)
	}
	return sortedSet(labels)
}

// LabelsOf returns a tool's labels, sorted. The more specific entry has the last word, and of equally specific ones that which adds.
// A tool that nobody has accepted as it now is has all three of the record's, and loses none.
func (p *Policy) LabelsOf(tool Tool) []string {
	labels := tool.Proposed.List()
	if tool.Changed {
		labels = AllProposed.List()
	}
	var added []string // by entries as specific as the current one
	apply := func(edit LabelEdit) {
		added = append(added, edit.Adds...)
		if !tool.Changed {
			labels = slices.DeleteFunc(labels, func(label string) bool { return slices.Contains(edit.Removes, label) && !slices.Contains(added, label) })
		}
		labels = append(labels, edit.Adds...)
	}
	literals := 0
	for _, edit := range p.Labels.Globs {
		if !MatchGlob(edit.Pattern, tool.Name) {
			continue
		}
		if own := countLiterals(edit.Pattern); own != literals {
			literals, added = own, nil
		}
		apply(edit)
	}
	added = nil
	apply(p.Labels.Exact[tool.Name])
	return sortedSet(labels)
}

func sortedSet(words []string) []string {
	slices.Sort(words)
	return slices.Compact(words)
}

// Labels returns a tool's labels, which only the server's own policy can change.
func (c Combined) Labels(tool Tool) []string { return c.Own.LabelsOf(tool) }

// labels returns those of the tool that is called.
func (e *evaluation) labels() []string {
	return cmp.Or(e.call.labelledBy, e.policy).LabelsOf(e.subject())
}

// subject is the tool that is called, or what stands for a read.
func (e *evaluation) subject() Tool {
	if e.read != "" {
		return ReadAsTool(e.read)
	}
	return e.call.Tool
}

// LabelEntry returns what to write under a tool's exact name so that, once accepted, it has just these labels.
func (p *Policy) LabelEntry(tool Tool, wanted []string) []string {
	tool.Changed = false
	inherited := (&Policy{Labels: LabelRules{Globs: p.Labels.Globs}}).LabelsOf(tool)
	entry := slices.DeleteFunc(sortedSet(slices.Clone(wanted)), func(label string) bool { return slices.Contains(inherited, label) })
	for _, label := range inherited {
		if !slices.Contains(wanted, label) {
			entry = append(entry, "-"+label)
		}
	}
	return entry
}
