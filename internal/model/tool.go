package model

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/risk"
)

// Definition is a tool as its server lists it.
type Definition struct {
	Name, Description string
	JSON              jsontext.Value
	Hash              string // equal for definitions that differ only in layout or _meta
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
	AcceptedJSON jsontext.Value
	AcceptedHash string
	Assessment   risk.Assessment // the classifier's
	Override     *risk.Override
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

// Accept pins the definition last seen.
func (t *Tool) Accept() {
	t.AcceptedJSON, t.AcceptedHash = t.JSON, t.Hash
}

// Record is the tool's record under any override.
func (t Tool) Record() risk.Tool {
	record := risk.Tool{Name: t.Name, Description: t.Description, Assessment: t.Assessment}
	if t.Override != nil {
		record.Assessment = t.Assessment.WithOverride(*t.Override)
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
