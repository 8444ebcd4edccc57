package store

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
)

// upgradePins gives workers the hashes that [model.UpgradePin] gives everyone else. That is done on each read and not by a
// migration, as a worker of release 1 may store its own kind of hash until it is replaced.
func (t Tools) upgradePins(ctx context.Context, servers []uuid.UUID, configs map[uuid.UUID][]model.ToolConfig) error {
	rows, err := t.q.ToolsWithMetaKey(ctx, t.org, servers, `"`+model.PinnedMetaKeys+`"`)
	byName := map[uuid.UUID]map[string]*model.ToolConfig{}
	for _, row := range rows {
		if byName[row.ServerID] == nil {
			byName[row.ServerID] = map[string]*model.ToolConfig{}
			for i, tool := range configs[row.ServerID] {
				byName[row.ServerID][tool.Name] = &configs[row.ServerID][i]
			}
		}
		if tool := byName[row.ServerID][row.Name]; tool != nil {
			tool.Hash = model.UpgradePin(tool.Hash, jsontext.Value(row.Definition))
			tool.Accepted = model.UpgradePin(tool.Accepted, jsontext.Value(row.AcceptedDefinition))
		}
	}
	return err
}
