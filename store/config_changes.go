package store

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

const (
	changesChannel = "toolgate_changes"
	// keptChanges is how far a worker may fall behind and still reload only what changed.
	keptChanges = 100
)

// noteScope keeps what a new version touched.
func (t Tenant) noteScope(ctx context.Context, version int64, scope model.Scope) error {
	if err := t.q.InsertConfigChange(ctx, db.InsertConfigChangeParams{OrgID: t.org, Version: version, Previous: t.was, Touched: scope.IDs}); err != nil {
		return err
	}
	return t.q.TrimConfigChanges(ctx, t.org, keptChanges)
}

// changesSince returns all that was touched on the way from one version to the current one.
// If a step of that way is not on record, or a restore undid since, that is everything.
func (t Tenant) changesSince(ctx context.Context, since, current int64) (all model.Scope, _ error) {
	if since == 0 {
		return all, nil
	}
	changes, err := t.q.ConfigChanges(ctx, t.org, since)
	if err != nil {
		return all, err
	}
	touched, reached := model.Only(), since
	for _, change := range changes {
		if change.Previous != reached || change.Touched == nil {
			return all, nil
		}
		touched.IDs, reached = append(touched.IDs, change.Touched...), change.Version
	}
	if reached != current {
		return all, nil
	}
	return touched, nil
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
