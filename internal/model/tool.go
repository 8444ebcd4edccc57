package model

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/risk"
)

// Definition is a tool as its server lists it.
type Definition struct {
	Name, Description string
	JSON              jsontext.Value
	Hash              string // equal for definitions that differ only in what is not Pinned
	Clashes           bool   // the server also lists a different tool under this name
}

// Presence says how a tool is known to exist.
type Presence string

// The presences. A server may list a tool to agents and not to a scan.
const (
	Scanned Presence = "scanned"
	Relayed Presence = "relayed"
	Gone    Presence = "gone"
)

// ToolStatus says whether an admin has accepted a tool as it now is.
type ToolStatus string

// The statuses of a tool.
const (
	Accepted ToolStatus = "accepted"
	New      ToolStatus = "new"
	Changed  ToolStatus = "changed"
)

// Tool is a server's tool as it is stored.
type Tool struct {
	Definition
	Presence     Presence
	ClashSeen    Presence // Scanned or Relayed, while it Clashes
	AcceptedJSON jsontext.Value
	AcceptedHash string
	Assessment   risk.Assessment // the classifier's
	Held         risk.Class      // the highest that the accepted definition was given; see HoldClass
	Override     *risk.Override
	OverrideHash string // of the definition for which Override was made; empty for the accepted one
	Outdated     bool   // its stored hashes say that it is accepted, and only an upgraded pin shows that it has changed
}

// Status compares the definition last seen with the one last accepted.
func (t Tool) Status() ToolStatus {
	switch t.AcceptedHash {
	case "":
		return New
	case t.Hash:
		return Accepted
	default:
		return Changed
	}
}

// SetClash notes how the tool was seen to share its name with another, or with "" that it no longer does.
func (t *Tool) SetClash(seen Presence) { t.Clashes, t.ClashSeen = seen != "", seen }

// Accept pins the definition last seen, with the class that the classifier now gives it.
func (t *Tool) Accept() {
	overridden := t.overriddenHash()
	t.AcceptedJSON, t.AcceptedHash, t.Held = t.JSON, t.Hash, risk.Class{}
	t.bindOverride(overridden)
}

// HoldClass keeps the accepted definition from being given a lower class than it has now. Call it before replacing
// Assessment, so that another release's classifier can tighten the tool's rule and never loosen it.
func (t *Tool) HoldClass() {
	if t.Status() == Accepted {
		t.Held = t.Held.AtLeast(t.Assessment.Class())
	}
}

// SetOverride makes a ruling on the definition last seen. Nil removes it.
func (t *Tool) SetOverride(o *risk.Override) {
	t.Override = o
	t.bindOverride(t.Hash)
}

func (t *Tool) bindOverride(hash string) {
	if t.OverrideHash = hash; t.Override == nil || hash == t.AcceptedHash {
		t.OverrideHash = ""
	}
}

func (t Tool) overriddenHash() string {
	return cmp.Or(t.OverrideHash, t.AcceptedHash, t.Hash)
}

// Record is the tool's record under any override.
func (t Tool) Record() risk.Tool {
	record := risk.Tool{Name: t.Name, Description: t.Description, Assessment: t.Assessment}.WithLabels()
	if t.Status() == Accepted {
		record.Assessment = record.HeldAt(t.Held)
	}
	if t.Override != nil {
		record.Assessment = record.Overridden(*t.Override, t.overriddenHash() != t.Hash)
	}
	if t.Clashes {
		record = record.WithClash()
	}
	return record
}

// ToolRecords returns the record of each tool.
func ToolRecords(tools []Tool) []risk.Tool {
	records := make([]risk.Tool, len(tools))
	for i, tool := range tools {
		records[i] = tool.Record()
	}
	return records
}
