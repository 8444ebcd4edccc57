package store

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

const changesChannel = "toolgate_changes"

// OrgVersions returns the version of every organisation.
func (s *Store) OrgVersions(ctx context.Context) (versions []model.OrgVersion, err error) {
	err = s.Directory(ctx, func(d Directory) error {
		rows, err := d.q.OrgVersions(ctx)
		versions = mapRows(rows, func(row db.OrgVersionsRow) model.OrgVersion { return model.OrgVersion(row) })
		return err
	})
	return versions, err
}

// Version returns the organisation's version.
func (t Tenant) Version(ctx context.Context) (int64, error) {
	row, err := t.q.OrgVersion(ctx, t.org)
	return row.Version, translate(err)
}

// OrgConfig returns an organisation's configuration as of one instant, or model.ErrNotFound.
func (s *Store) OrgConfig(ctx context.Context, id uuid.UUID) (config model.OrgConfig, err error) {
	err = s.Read(ctx, id, func(t Tenant) error {
		version, err := t.q.OrgVersion(ctx, id)
		if err != nil {
			return translate(err)
		}
		servers, err := t.q.ServerConfigs(ctx, id)
		if err != nil {
			return err
		}
		tools, err := t.toolConfigs(ctx)
		if err != nil {
			return err
		}
		agents, err := t.q.AgentConfigs(ctx, id)
		if err != nil {
			return err
		}
		config = model.OrgConfig{
			OrgVersion: model.OrgVersion(version),
			Servers:    mapRows(servers, serverConfig),
			Agents:     mapRows(agents, agentConfig),
		}
		for i, server := range config.Servers {
			config.Servers[i].Tools = tools[server.ID]
		}
		config.Connections, err = t.Connections().configs(ctx)
		return err
	})
	return config, err
}

func serverConfig(row db.ServerConfigsRow) model.ServerConfig {
	return model.ServerConfig{
		ID: row.Server.ID, Slug: row.Server.Slug, Policy: row.Source, PolicyVersion: row.Server.PolicyVersion, Grant: upstreamGrant(row.Server),
		Endpoint: endpoint(row.Server), Disabled: !row.Server.Enabled, AuditArguments: model.ArgumentMode(row.Server.AuditArguments),
		ClientOAuth: row.Server.ClientOauth,
	}
}

func (t Tenant) toolConfigs(ctx context.Context) (map[uuid.UUID][]model.ToolConfig, error) {
	rows, err := t.q.ToolConfigs(ctx, t.org)
	byServer := map[uuid.UUID][]model.ToolConfig{}
	for _, row := range rows {
		byServer[row.ServerID] = append(byServer[row.ServerID], model.ToolConfig{
			Name: row.Name, Category: row.Category, Severity: row.Severity,
			Hash: row.Hash, Accepted: row.AcceptedHash, Gone: model.Presence(row.Presence) == model.Gone,
		})
	}
	return byServer, err
}

func agentConfig(row db.AgentConfigsRow) model.AgentConfig {
	agent := model.AgentConfig{ID: row.ID, Name: row.Name, KeyHash: secret.TokenHash(row.KeyHash), Servers: row.Servers}
	if row.ExpiresAt != nil {
		agent.ExpiresAt = *row.ExpiresAt
	}
	return agent
}

// notify tells listeners of a version, once the transaction commits.
func (t Tenant) notify(ctx context.Context, version model.OrgVersion) error {
	payload, err := json.Marshal(version)
	if err != nil {
		return err
	}
	return t.q.Notify(ctx, changesChannel, string(payload))
}

// ListenForChanges calls changed for each change committed while it runs; a
// deleted organisation comes with version 0. It holds a connection of its own
// and returns only when that breaks or ctx ends.
func (s *Store) ListenForChanges(ctx context.Context, changed func(model.OrgVersion)) error {
	if s.pooled {
		return errPooled
	}
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("listen for changes: %w", err)
	}
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = conn.Close(closing)
	}()
	if _, err := conn.Exec(ctx, "LISTEN "+changesChannel); err != nil {
		return fmt.Errorf("listen for changes: %w", err)
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return fmt.Errorf("listen for changes: %w", err)
		}
		// Any database user can notify, and a hint that makes no sense is safe to skip.
		var version model.OrgVersion
		if json.Unmarshal([]byte(notification.Payload), &version) == nil {
			changed(version)
		}
	}
}
