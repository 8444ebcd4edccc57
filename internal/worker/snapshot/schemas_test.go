package snapshot

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy/argschema"
)

func TestSchemasAreHeldOnlyWhereTheyAreAskedForAndWithinTheOrganisationsRoom(t *testing.T) {
	input := argschema.InputOf([]byte(`{"inputSchema":{"type":"object"}}`))
	server := func(slug, policy string) model.ServerConfig {
		return model.ServerConfig{
			ID: uuid.New(), Slug: slug, Policy: policy, Endpoint: model.Endpoint{URL: "http://127.0.0.1:1"}, Tools: []model.ToolConfig{{Name: "list"}},
			Schemas: map[string]argschema.Input{"list": input}, SchemaBytes: model.MaxSchemaBytes,
		}
	}
	const validating = "validate_arguments: true"
	cache, first, second, unread := newTestCache(t), server("first", validating), server("second", validating), server("unread", validating)
	unread.Schemas = nil
	org := cache.apply(&Org{}, model.OrgConfig{Servers: []model.ServerConfig{unread, server("lax", "validate_arguments: false"), first}})
	org = cache.apply(org, model.OrgConfig{Scope: model.Only(first.ID, second.ID), Servers: []model.ServerConfig{first, second}})

	assert.Zero(t, org.Server("lax").Tool("list").Input)
	assert.Equal(t, input, org.Server("first").Tool("list").Input)
	assert.NoError(t, org.Server("first").Fault)
	assert.ErrorIs(t, org.Server("second").Fault, errSchemasTooLarge)
	assert.True(t, org.lacksSchemas)
	assert.ErrorIs(t, org.Server("unread").Fault, errSchemasTooLarge)
}
