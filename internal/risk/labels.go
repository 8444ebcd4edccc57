package risk

import (
	"cmp"
	"slices"

	"github.com/toolgate/toolgate/internal/policy"
)

// Label is one that a record proposes for its tool.
type Label struct {
	Label string `json:"label" enum:"outbound,private,untrusted"`
	Evidence
}

type labelRule struct {
	For        string   `yaml:"for"`
	Words      wordSet  `yaml:"words"`
	Parameters wordSet  `yaml:"parameters"`
	Labels     []string `yaml:"labels"`
	Meaning    string   `yaml:"meaning"`
}

// Proposed returns the labels that a tool has unless a policy takes them away.
func (a Assessment) Proposed() policy.ProposedLabels {
	if a.Labels == nil {
		return policy.AllProposed
	}
	labels := make([]string, len(a.Labels))
	for i, label := range a.Labels {
		labels[i] = label.Label
	}
	return policy.Propose(labels)
}

// WithLabels gives all three to a record that was stored by a release which proposed none.
func (t Tool) WithLabels() Tool {
	if t.Labels == nil {
		t.Labels = allLabels(Evidence{fromName, quote(t.Name), "may do anything, until its server is next scanned"})
	}
	return t
}

func allLabels(why Evidence) (labels []Label) {
	for _, label := range policy.AllProposed.List() {
		labels = append(labels, Label{label, why})
	}
	return labels
}

// proposeLabels never returns nil, which would stand for all three.
func proposeLabels(d *definition, a Assessment) []Label {
	switch {
	case a.Category == Unknown || a.poisoned():
		return allLabels(Evidence{fromName, quote(d.name), "may do anything, since its definition cannot be relied on"})
	case a.Category == Execute && a.Severity == Critical:
		return allLabels(Evidence{a.Evidence[0].Source, a.Evidence[0].Quote, "runs what it is given, which can read, fetch and send"})
	}
	labels := []Label{}
	add := func(label string, why Evidence) {
		if !slices.ContainsFunc(labels, func(l Label) bool { return l.Label == label }) {
			labels = append(labels, Label{label, why})
		}
	}
	for _, rule := range lexicon().labels {
		if why, holds := rule.evidence(d, a.Category == Read); holds {
			for _, label := range rule.Labels {
				add(label, why)
			}
		}
	}
	if a.Category == Read {
		add(policy.Private, Evidence{a.Evidence[0].Source, a.Evidence[0].Quote, "reads with the organisation's access"})
	}
	slices.SortFunc(labels, func(x, y Label) int { return cmp.Compare(x.Label, y.Label) })
	return labels
}

func (r labelRule) evidence(d *definition, onlyReads bool) (_ Evidence, holds bool) {
	if r.For != "" && onlyReads != (r.For == "reading") {
		return Evidence{}, false
	}
	for _, p := range d.parameters {
		if r.Parameters.hasLast(p.words) && (p.freeText() || slices.Contains(p.types, "array")) {
			return Evidence{fromSchema, quote(p.name), r.Meaning}, true
		}
	}
	switch {
	case r.Words.hasAny(d.nameWords):
		return Evidence{fromName, quote(d.name), r.Meaning}, true
	case len(d.sentences) > 0 && len(r.Words) > 0 && r.Words.hasAny(proseWords(d.sentences[0])):
		return Evidence{fromDescription, quote(d.sentences[0]), r.Meaning}, true
	}
	return Evidence{}, false
}
