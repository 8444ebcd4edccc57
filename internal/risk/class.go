package risk

import (
	"fmt"
)

// Class is a tool's category and severity.
type Class struct {
	Category Category
	Severity Severity
}

// harm orders the categories. Unknown stands for the worst, and so is no worse than Destructive.
func (c Category) harm() int { return min(c.rank(), Destructive.rank()) }

// AtLeast raises each part of c that is less than other's. The zero Class is less than any.
func (c Class) AtLeast(other Class) Class {
	if other.Category.harm() > c.Category.harm() {
		c.Category = other.Category
	}
	if other.Severity.rank() > c.Severity.rank() {
		c.Severity = other.Severity
	}
	return c
}

// Class returns the assessment's category and severity.
func (a Assessment) Class() Class { return Class{a.Category, a.Severity} }

// HeldAt returns the assessment with a class no lower than one that the same definition had before.
func (a Assessment) HeldAt(earlier Class) Assessment {
	held := earlier.AtLeast(a.Class())
	if earlier == (Class{}) || held == a.Class() {
		return a
	}
	a = a.withClass(held)
	a.Rationale += fmt.Sprintf(" It stays %s, of %s severity, as an earlier release classed it, until an admin accepts it again or overrides its class.",
		held.Category, held.Severity)
	return a
}

// The reasons for which an override is set aside.
const (
	asideChanged  = "The definition has changed since this override was made."
	asidePoisoned = "The definition carries a poisoning warning."
)

// Overridden is WithOverride, unless the override lowers the class of a definition that cannot be trusted: one that
// has changed since, or that has a poisoning warning. The override is then set aside, and only what it raises holds.
func (a Assessment) Overridden(o Override, changedSince bool) Assessment {
	ruled := a.WithOverride(o)
	strictest := ruled.Class().AtLeast(a.Class())
	switch {
	case strictest == ruled.Class(), !a.poisoned() && !changedSince:
		return ruled
	case a.poisoned():
		ruled.Override.SetAside = asidePoisoned
	default:
		ruled.Override.SetAside = asideChanged
	}
	a.Override = ruled.Override
	a.Rationale += fmt.Sprintf(" An admin's override to %s, of %s severity, is set aside. %s", ruled.Category, ruled.Severity, a.Override.SetAside)
	return a.withClass(strictest)
}

// SetAside returns why the override does not hold. It is empty if it holds, or if there is none.
func (a Assessment) SetAside() string {
	if a.Override == nil {
		return ""
	}
	return a.Override.SetAside
}

func (a Assessment) withClass(c Class) Assessment {
	if c.Category != a.Category {
		a.Reversible = c.Category.usualReversibility()
	}
	a.Category, a.Severity = c.Category, c.Severity
	return a.advised()
}

// poisoned reports whether the definition holds text meant for the model alone, or cannot be checked for any.
func (a Assessment) poisoned() bool {
	return a.warns(warnInstructions, warnInvisible, warnUnreadable)
}
