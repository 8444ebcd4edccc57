package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Tools holds the tools that an organisation's servers have listed.
type Tools orgQueries

// Put adds or replaces tools. One that is gone, and was neither accepted nor overridden, is forgotten.
func (t Tools) Put(ctx context.Context, server uuid.UUID, tools ...model.Tool) error {
	p := db.PutToolsParams{OrgID: t.org, ServerID: server}
	for _, tool := range tools {
		assessment, assessmentErr := encode(&tool.Assessment)
		override, overrideErr := encode(tool.Override)
		if err := cmp.Or(assessmentErr, overrideErr); err != nil {
			return fmt.Errorf("encode tool %q: %w", tool.Name, err)
		}
		record := tool.Record()
		p.Names = append(p.Names, key(tool.Name))
		p.Presences = append(p.Presences, string(tool.Presence))
		p.Descriptions = append(p.Descriptions, storable(tool.Description))
		p.Definitions = append(p.Definitions, jsonText(tool.JSON))
		p.Hashes = append(p.Hashes, tool.Hash)
		p.AcceptedDefinitions = append(p.AcceptedDefinitions, jsonText(tool.AcceptedJSON))
		p.AcceptedHashes = append(p.AcceptedHashes, tool.AcceptedHash)
		p.Assessments = append(p.Assessments, assessment)
		p.Overrides = append(p.Overrides, override)
		p.Categories = append(p.Categories, string(record.Category))
		p.Severities = append(p.Severities, string(record.Severity))
		p.Labels = append(p.Labels, strings.Join(record.Proposed().List(), " "))
		p.HeldCategories = append(p.HeldCategories, string(tool.Held.Category))
		p.HeldSeverities = append(p.HeldSeverities, string(tool.Held.Severity))
		p.OverrideHashes = append(p.OverrideHashes, tool.OverrideHash)
		p.Clashes = append(p.Clashes, string(tool.ClashSeen))
	}
	if err := t.q.PutTools(ctx, p); err != nil {
		return err
	}
	return t.q.PruneTools(ctx, t.org, server)
}

// Get finds a tool that is not gone.
func (t Tools) Get(ctx context.Context, server uuid.UUID, name string) (model.Tool, error) {
	row, err := t.q.Tool(ctx, t.org, server, key(name))
	if err != nil {
		return model.Tool{}, translate(err)
	}
	return tool(row)
}

// List lists the tools that are not gone, by name.
func (t Tools) List(ctx context.Context, server uuid.UUID, after string, limit int) ([]model.Tool, error) {
	rows, err := t.q.Tools(ctx, db.ToolsParams{OrgID: t.org, ServerID: server, After: key(after), Size: limit})
	return decodeRows(rows, err, tool)
}

// All is List in one piece.
func (t Tools) All(ctx context.Context, server uuid.UUID) ([]model.Tool, error) {
	return t.List(ctx, server, "", math.MaxInt32)
}

// EverSeen is All with those that are gone.
func (t Tools) EverSeen(ctx context.Context, server uuid.UUID) ([]model.Tool, error) {
	rows, err := t.q.Tools(ctx, db.ToolsParams{OrgID: t.org, ServerID: server, WithGone: true, Size: math.MaxInt32})
	return decodeRows(rows, err, tool)
}

// reclassOverridden works out afresh the class of each tool that has an override. The first release stored the
// override's class for workers even where it is now set aside.
func (t Tools) reclassOverridden(ctx context.Context, servers []uuid.UUID, byServer map[uuid.UUID][]model.ToolConfig) error {
	rows, err := t.q.OverriddenTools(ctx, t.org, servers)
	if err != nil {
		return err
	}
	for _, row := range rows {
		overridden, err := tool(row)
		if err != nil {
			return err
		}
		configs, record := byServer[row.ServerID], overridden.Record()
		if i, found := slices.BinarySearchFunc(configs, row.Name, func(c model.ToolConfig, name string) int { return cmp.Compare(c.Name, name) }); found {
			configs[i].Category, configs[i].Severity = string(record.Category), string(record.Severity)
		}
	}
	return nil
}

func tool(row db.Tool) (model.Tool, error) {
	t := model.Tool{
		Definition: model.Definition{Name: row.Name, Description: row.Description, JSON: jsonObject(row.Definition), Hash: row.Hash},
		Presence:   model.Presence(row.Presence), AcceptedJSON: jsontext.Value(row.AcceptedDefinition), AcceptedHash: row.AcceptedHash,
		Held: risk.Class{Category: risk.Category(row.HeldCategory), Severity: risk.Severity(row.HeldSeverity)}, OverrideHash: row.OverrideHash,
	}
	t.Hash, t.AcceptedHash = model.UpgradePin(t.Hash, t.JSON), model.UpgradePin(t.AcceptedHash, t.AcceptedJSON)
	t.SetClash(model.Presence(row.Clash))
	t.Outdated = row.Hash == row.AcceptedHash && t.Hash != t.AcceptedHash
	if err := cmp.Or(decode(row.Assessment, &t.Assessment), decode(row.Override, &t.Override)); err != nil {
		return model.Tool{}, fmt.Errorf("read tool %q: %w", row.Name, err)
	}
	return t, nil
}
