package store

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Findings is what one scan learnt.
type Findings struct {
	Status, Error string
	Profile       *model.Profile // nil keeps the one known
	Tools         []model.Tool
	Complete      bool // Tools is the whole list, so any other tool is gone
}

// SaveScan records a scan.
func (t Tenant) SaveScan(ctx context.Context, server uuid.UUID, found Findings) error {
	scan := db.SetScanParams{OrgID: t.org, ID: server, Status: found.Status, Error: storable(found.Error)}
	if found.Profile != nil {
		profile, err := json.Marshal(found.Profile, lenient)
		if err != nil {
			return fmt.Errorf("encode profile: %w", err)
		}
		scan.Profile = storable(string(profile))
	}
	if err := t.q.SetScan(ctx, scan); err != nil {
		return err
	}

	tools := db.UpsertToolsParams{OrgID: t.org, ServerID: server}
	seen := make(map[string]bool, len(found.Tools))
	for _, tool := range found.Tools {
		name := key(tool.Name)
		if seen[name] {
			continue
		}
		seen[name] = true
		tools.Names = append(tools.Names, name)
		tools.Descriptions = append(tools.Descriptions, storable(tool.Description))
		tools.Definitions = append(tools.Definitions, jsonText(tool.Definition))
	}
	if err := t.q.UpsertTools(ctx, tools); err != nil || !found.Complete {
		return err
	}
	return t.q.DeleteOtherTools(ctx, t.org, server, tools.Names)
}

// Tools lists a server's tools by name.
func (t Tenant) Tools(ctx context.Context, server uuid.UUID, after string, limit int) ([]model.Tool, error) {
	rows, err := t.q.Tools(ctx, db.ToolsParams{OrgID: t.org, ServerID: server, After: key(after), Size: limit})
	return mapRows(rows, func(row db.ToolsRow) model.Tool {
		return model.Tool{Name: row.Name, Description: row.Description, Definition: jsonObject(row.Definition)}
	}), err
}
