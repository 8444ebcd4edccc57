package store

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/argschema"
)

// addSchemas gives tools their accepted input schemas, on the servers whose policies may ask for them. Definitions are
// large, so it reads one server's at a time.
func (t Tenant) addSchemas(ctx context.Context, servers []model.ServerConfig, orgPolicy string) error {
	room, forAll := model.MaxSchemaBytes, policy.MayValidateArguments(orgPolicy)
	for i := range servers {
		server := &servers[i]
		if len(server.Tools) == 0 || !forAll && !policy.MayValidateArguments(server.Policy) {
			continue
		}
		rows, err := t.q.AcceptedDefinitions(ctx, t.org, server.ID)
		if err != nil {
			return err
		}
		inputs := make(map[string]argschema.Input, len(rows))
		for _, row := range rows {
			inputs[row.Name] = argschema.InputOf(jsontext.Value(row.AcceptedDefinition))
			server.SchemaBytes += inputs[row.Name].Size()
		}
		if server.SchemaBytes > room {
			continue
		}
		room, server.Schemas = room-server.SchemaBytes, inputs
	}
	return nil
}
