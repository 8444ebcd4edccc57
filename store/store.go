// Package store keeps Toolgate's data in PostgreSQL.
//
// Tenancy is enforced twice. Queries filter by organisation, and each runs in
// a transaction that row security confines to one [Tenant] or to the
// [Directory], or for the drain to the audit tables. Role and scope last for that
// transaction alone, so a connection carries nothing from one use to the next.
package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

const (
	appRole = "toolgate_app"
	ownRole = "none" // PostgreSQL's word for the role that logged in

	directoryScope = "directory"
	drainScope     = "drain" // may read and extend every organisation's audit log

	readWrite = "READ WRITE"
	// All the queries of a read see one instant.
	readOnly = "ISOLATION LEVEL REPEATABLE READ READ ONLY"
)

// Store is a pool of connections to a migrated database.
type Store struct {
	pool   *pgxpool.Pool
	role   string
	pooled bool // a pooler stands between, so a connection keeps nothing past a transaction

	chainKeys *secret.Sealer
}

// Open connects to the database. It refuses a user that row security would not bind.
// Without keys it can make no change to an organisation, since the audit log needs them.
func Open(ctx context.Context, url string, keys *secret.Keyring) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	pooled, err := behindPooler(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if pooled && config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // names no statement
	}
	if keys != nil {
		announceKeys(config.ConnConfig, keys)
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		registerTypes(conn.TypeMap())
		return nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	role, err := confinedRole(ctx, pool)
	if err != nil {
		pool.Close()
		return nil, err
	}
	s := &Store{pool: pool, role: role, pooled: pooled}
	if keys != nil {
		s.chainKeys = keys.Sealer(secret.AuditChains)
	}
	return s, nil
}

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err) // pgx masks the password
	}
	return config, nil
}

// ErrUnconfined means that the database user bypasses row security and cannot drop to a role that does not.
var ErrUnconfined = errors.New("the database user bypasses row security and cannot become the unprivileged role " + appRole +
	": run toolgate migrate, grant it that role, or connect as a user without SUPERUSER and BYPASSRLS")

// confinedRole picks a role that row security binds.
func confinedRole(ctx context.Context, pool *pgxpool.Pool) (string, error) {
	var appUsable, ownUsable bool
	// From PostgreSQL 16 on, whoever created a role is its member, and yet may not become it.
	err := pool.QueryRow(ctx, `
		SELECT coalesce(bool_or(rolname = $1 AND pg_has_role(oid,
		           CASE WHEN current_setting('server_version_num')::integer >= 160000 THEN 'SET' ELSE 'MEMBER' END)), false),
		       coalesce(bool_or(rolname = session_user), false)
		FROM pg_roles WHERE NOT rolsuper AND NOT rolbypassrls`, appRole).Scan(&appUsable, &ownUsable)
	switch {
	case err != nil:
		return "", fmt.Errorf("connect to PostgreSQL: %w", err)
	case appUsable:
		return appRole, nil
	case ownUsable:
		return ownRole, nil
	default:
		return "", ErrUnconfined
	}
}

// Close waits for running queries and closes every connection.
func (s *Store) Close() {
	s.pool.Close()
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	return s.pool.Ping(ctx)
}

// Directory is a transaction that sees who is who, and nothing that an organisation holds.
type Directory struct {
	q         *db.Queries
	chainKeys *secret.Sealer
}

// Directory runs work in one transaction over accounts and memberships.
func (s *Store) Directory(ctx context.Context, work func(Directory) error) error {
	return s.transact(ctx, readWrite, directoryScope, func(tx pgx.Tx) error {
		return work(Directory{q: db.New(tx), chainKeys: s.chainKeys})
	})
}
