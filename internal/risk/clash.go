package risk

import (
	"slices"
	"strings"
)

const warnClash = "name_clash"

// WithClash returns the record of a tool that shares its name with a different one on its server.
func (t Tool) WithClash() Tool {
	t.Warnings = append(slices.Clip(t.Warnings), Warning{
		warnClash, "The server lists two different tools under this name. It is blocked until only one is left, since nobody can tell which would run.", quote(t.Name),
	})
	if t.Severity != Critical {
		t.Severity = Critical
		t.Rationale += " It is critical because another tool has the same name."
	}
	t.Assessment = t.advised()
	return t
}

// Clashes reports whether another tool on its server has the same name.
func (a Assessment) Clashes() bool { return a.warns(warnClash) }

func clashCautions(tools []Tool) []Caution {
	var names []string
	for _, tool := range tools {
		if tool.Clashes() {
			names = append(names, tool.Name)
		}
	}
	if names == nil {
		return nil
	}
	return []Caution{{warnClash, "This server lists two different tools under one name, which is blocked whatever the policy says: " + quote(strings.Join(names, ", ")) + "."}}
}
