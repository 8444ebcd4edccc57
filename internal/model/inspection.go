package model

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
)

// Finding is how often inspection found one kind of thing in a call. It never holds what was found.
type Finding struct {
	In    string `json:"in" enum:"arguments,results"`
	Kind  string `json:"kind" example:"secrets" doc:"A built-in kind, or the name of a pattern"`
	Count int    `json:"count"`
}

// Inspection is what inspection did to the replies to a call.
type Inspection struct {
	Action string `json:"action" enum:"flag,redact,deny" doc:"The strictest that was taken. A result over max_result_bytes is denied"`
	Rule   string `json:"rule" example:"inspect[0]"`
	Shadow bool   `json:"shadow,omitzero" doc:"Shadow mode left the reply as it was"`
}

// InspectionReport is what inspection found in some of a call's replies, and did about it. The zero value is nothing.
type InspectionReport struct {
	Inspection
	Findings []Finding `json:"findings,omitempty"`
}

// Add takes in the report of a further message.
func (r *InspectionReport) Add(other InspectionReport) {
	r.merge(other, func(a, b int) int { return a + b })
}

// Union takes in a report that may be of the same messages, as when a client fetches a task's result twice.
func (r *InspectionReport) Union(other InspectionReport) {
	r.merge(other, func(a, b int) int { return max(a, b) })
}

func (r *InspectionReport) merge(other InspectionReport, count func(a, b int) int) {
	if other.strictness() > r.strictness() {
		r.Inspection = other.Inspection
	}
	r.Findings = slices.Clone(r.Findings) // a copy of the report may be waiting to be stored
	for _, found := range other.Findings {
		if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Kind == found.Kind }); i >= 0 {
			r.Findings[i].Count = count(r.Findings[i].Count, found.Count)
		} else {
			r.Findings = append(r.Findings, found)
		}
	}
	slices.SortFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(a.Kind, b.Kind) })
}

// strictness puts what was done to a reply above what would have been.
func (i Inspection) strictness() int {
	strictness := slices.Index([]string{"flag", "redact", "deny"}, i.Action)
	if strictness > 0 && !i.Shadow {
		strictness += 2
	}
	return strictness
}

// ResultMode is how much of what a call returns the audit log keeps.
type ResultMode string

// The modes.
const (
	KeepNoResults       ResultMode = "none"
	KeepRedactedResults ResultMode = "redacted"
)

// StoredResult is what a call returned, redacted and sealed.
type StoredResult struct {
	OrgID     uuid.UUID `json:"org_id"`
	CallID    uuid.UUID `json:"call_id"`
	Reader    uuid.UUID `json:"reader,omitzero"` // if set, the only account that may read it
	Truncated bool      `json:"truncated,omitzero"`
	Sealed    []byte    `json:"sealed"`
}

// Owner is what Sealed is tied to, so that it opens for no other call and no other reader.
func (r StoredResult) Owner() []byte { return slices.Concat(r.CallID[:], r.Reader[:]) }
