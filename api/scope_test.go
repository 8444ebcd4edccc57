package api_test

import (
	"slices"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// checkScope returns a check, for after a request, that its changes altered nothing outside the
// scope that they named, which workers would never learn of. Every request in these tests gets it.
func (c client) checkScope() func() {
	ctx, database := c.t.Context(), c.config.Store
	var org uuid.UUID
	_ = database.Directory(ctx, func(d store.Directory) (err error) {
		org, err = d.OrganizationID(ctx, c.org)
		return err
	})
	before, err := database.OrgConfig(ctx, org, 0)
	if err != nil {
		return func() {} // the client has no organisation
	}
	return func() {
		changed, errChanged := database.OrgConfig(ctx, org, before.Version)
		after, errAfter := database.OrgConfig(ctx, org, 0)
		if errChanged == nil && errAfter == nil && changed.Version == after.Version && !changed.Scope.All() {
			assert.Equal(c.t, outside(changed.Scope, before), outside(changed.Scope, after), "what is outside the change's scope")
		}
	}
}

func outside(scope model.Scope, config model.OrgConfig) model.OrgConfig {
	touched := func(id uuid.UUID) bool { return slices.Contains(scope.IDs, id) }
	return model.OrgConfig{
		Servers:     slices.DeleteFunc(config.Servers, func(s model.ServerConfig) bool { return touched(s.ID) }),
		Agents:      slices.DeleteFunc(config.Agents, func(a model.AgentConfig) bool { return touched(a.ID) }),
		Credentials: slices.DeleteFunc(config.Credentials, func(c model.PersonalCredential) bool { return touched(c.ID) }),
		Connections: slices.DeleteFunc(config.Connections, func(c model.ConnectionConfig) bool { return touched(c.ID) }),
	}
}
