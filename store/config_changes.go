package store

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/model"
)

const (
	changesChannel = "toolgate_changes"
	// keptChanges is how far a worker may fall behind and still reload only what changed.
	keptChanges = 100
)

// noteScope keeps what a new version touched.
func (t Tenant) noteScope(ctx context.Context, version int64, scope model.Scope) error {
	if err := t.q.TrimConfigChanges(ctx, t.org, version-keptChanges, version-1); err != nil {
		return err
	}
	return t.q.InsertConfigChange(ctx, t.org, version, scope.IDs)
}

// changesSince returns the current version's revision, and all that was touched after since.
func (t Tenant) changesSince(ctx context.Context, since model.Revision, version int64) (model.Revision, model.Scope, error) {
	current, all := model.Revision{Version: version}, model.Scope{}
	changes, err := t.q.ConfigChanges(ctx, t.org, min(since.Version, version), version)
	if len(changes) == 0 {
		return current, all, err
	}
	if last := changes[len(changes)-1]; last.Version == version {
		current.ID = last.ID
	}
	// The rows must lead from the worker's own revision to the current one, with none missing.
	if changes[0].ID != since.ID || int64(len(changes)) != version-since.Version+1 {
		return current, all, nil
	}
	touched := model.Only()
	for _, change := range changes[1:] {
		if change.Touched == nil {
			return current, all, nil
		}
		touched.IDs = append(touched.IDs, change.Touched...)
	}
	return current, touched, nil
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
