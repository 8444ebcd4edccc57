// Package risk classifies tools, grades servers and recommends policies.
//
// It is pure and deterministic, and it judges a tool by what its definition says: a server that lies in every field
// cannot be found out here. So doubt always raises risk. The words that count as evidence are in the data folder.
package risk

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolgate/toolgate/internal/policy"
)

// Category is the most harmful kind of thing that a tool can do.
type Category string

// The categories. Unknown means that the definition holds no usable evidence.
const (
	Read        Category = "read"
	Write       Category = "write"
	Execute     Category = "execute"
	Financial   Category = "financial"
	Destructive Category = "destructive"
	Unknown     Category = "unknown"
)

var categories = []Category{Read, Write, Execute, Financial, Destructive, Unknown}

// Categories returns every category.
func Categories() []Category { return slices.Clone(categories) }

// Valid reports whether c is one of the categories.
func (c Category) Valid() bool { return slices.Contains(categories, c) }

func (c Category) rank() int { return slices.Index(categories, c) }

// UsualSeverity is the severity that a category has when nothing more is known.
func (c Category) UsualSeverity() Severity { return Severity(policy.UsualSeverity(string(c))) }

func (c Category) usualReversibility() string {
	switch c {
	case Read:
		return undoYes
	case Financial, Destructive:
		return undoNo
	default:
		return undoUnknown
	}
}

// Severity is how much harm one call can do.
type Severity string

// The severities, from least to most.
const (
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

var severities = []Severity{Low, Medium, High, Critical}

// Severities returns every severity, least first.
func Severities() []Severity { return slices.Clone(severities) }

// Valid reports whether s is one of the severities.
func (s Severity) Valid() bool { return slices.Contains(severities, s) }

func (s Severity) rank() int { return slices.Index(severities, s) }

const (
	undoYes     = "yes"
	undoNo      = "no"
	undoUnknown = "unknown"
)

// Assessment is what a tool can do, why we think so, and what to do about it.
type Assessment struct {
	Category    Category       `json:"category" enum:"read,write,execute,financial,destructive,unknown"`
	Severity    Severity       `json:"severity" enum:"low,medium,high,critical"`
	Reversible  string         `json:"reversible" enum:"yes,no,unknown" doc:"Whether a call can be undone. A read leaves nothing to undo."`
	Rationale   string         `json:"rationale"`
	Evidence    []Evidence     `json:"evidence" doc:"What the definition says, the deciding part first."`
	Labels      []Label        `json:"labels,omitzero" doc:"Those that flows go by, unless a policy changes them."`
	Attacks     []Attack       `json:"attacks" doc:"Kinds of attack that use such access."`
	Recommended Recommendation `json:"recommended"`
	Warnings    []Warning      `json:"warnings" doc:"Signs that the definition is meant to deceive."`
	Override    *Override      `json:"override,omitzero" doc:"Present if an admin set the class."`
}

// Evidence is one quotation from a definition, and what we take it to mean.
type Evidence struct {
	Source  string `json:"source" enum:"name,description,schema,annotations"`
	Quote   string `json:"quote"`
	Meaning string `json:"meaning"`
}

// Attack is a kind of attack that a tool's access would serve.
type Attack struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	OWASP       string `json:"owasp" doc:"An id in the OWASP Top 10 for LLM Applications, 2025." example:"LLM06"`
}

// Recommendation is a rule, in the words of a policy.
type Recommendation struct {
	Action    string `json:"action" enum:"allow,require_approval"`
	RateLimit string `json:"rate_limit,omitempty" example:"30/minute per agent"`
}

// Warning is a sign that a definition is meant to deceive.
type Warning struct {
	Kind    string `json:"kind" enum:"instructions,invisible_unicode,lookalike_name,unreadable,name_clash"`
	Message string `json:"message"`
	Quote   string `json:"quote" doc:"The text at fault, with invisible characters spelt out."`
}

// Override is an admin's ruling on a tool's class.
type Override struct {
	Category Category `json:"category" enum:"read,write,execute,financial,destructive,unknown"`
	Severity Severity `json:"severity" enum:"low,medium,high,critical"`
	Note     string   `json:"note"`
	By       string   `json:"by"`
	SetAside string   `json:"set_aside,omitzero" doc:"Why it does not lower the tool's class. Absent while it holds."`
}

// Tool is a tool's record.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Assessment
}

// WithOverride returns the assessment under an admin's ruling; the evidence and warnings stay. A category that is left
// out is kept, a severity that is left out follows from the category, and a value that is not valid fails closed.
func (a Assessment) WithOverride(o Override) Assessment {
	if o.Category = cmp.Or(o.Category, a.Category); !o.Category.Valid() {
		o.Category = Unknown
	}
	severity, reversible := o.Category.UsualSeverity(), o.Category.usualReversibility()
	if o.Category == a.Category {
		severity, reversible = a.Severity, a.Reversible
	}
	if o.Severity = cmp.Or(o.Severity, severity); !o.Severity.Valid() || o.Category == Unknown {
		o.Severity = Critical
	}
	a.Category, a.Severity, a.Reversible, a.Override = o.Category, o.Severity, reversible, &o
	a.Rationale = fmt.Sprintf("An admin classed it as %s, of %s severity.", o.Category, o.Severity)
	return a.advised()
}

// severity is Severity made safe for an assessment that came from elsewhere: whatever is not known is critical.
func (a Assessment) severity() Severity {
	if !a.Severity.Valid() || !a.Category.Valid() || a.Category == Unknown {
		return Critical
	}
	return a.Severity
}

// advised fills in what follows from the class and the warnings.
func (a Assessment) advised() Assessment {
	a.Recommended = recommend(a.severity())
	a.Attacks = []Attack{}
	for _, attack := range lexicon().attacks {
		if attack.appliesTo(a) {
			a.Attacks = append(a.Attacks, Attack{attack.Name, attack.Description, attack.OWASP})
		}
	}
	return a
}

func (a Assessment) warns(kinds ...string) bool {
	return slices.ContainsFunc(a.Warnings, func(w Warning) bool { return slices.Contains(kinds, w.Kind) })
}
