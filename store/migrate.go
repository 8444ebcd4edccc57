package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/migrations"
)

// Migrate brings the schema up to date in one transaction, so it may be killed
// at any point. Any number of processes may call it at once.
func Migrate(ctx context.Context, url string) error {
	return runMigrations(ctx, url, (*migrate.Migrate).Up)
}

func runMigrations(ctx context.Context, url string, direction func(*migrate.Migrate) error) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // leaves nothing on a pooled connection
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()

	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		migrator, err := migrate.NewWithInstance("embedded", source, "postgres", migrationTx{ctx, tx})
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, prepareMigrations); err != nil {
			return err
		}
		return direction(migrator)
	})
	switch version := conn.PgConn().ParameterStatus("server_version"); {
	case err == nil || errors.Is(err, migrate.ErrNoChange):
		return nil
	case sqlState(err) == pgerrcode.LockNotAvailable:
		return fmt.Errorf("cannot migrate while something long, such as a backup or an audit verify, reads the database; try again after it: %w", err)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the database's schema is newer than this Toolgate: %w", err)
	case model.OlderThan(version, model.OldestPostgres):
		return fmt.Errorf("cannot migrate: PostgreSQL %s is too old, and Toolgate needs version %d or newer: %w", version, model.OldestPostgres, err)
	}
	return fmt.Errorf("migrate: %w", err)
}

// A migration waits for another as long as it takes, but not for a table: workers' queries would queue behind it.
const prepareMigrations = `
	SELECT pg_advisory_xact_lock(hashtext('toolgate.migrations'));
	SET LOCAL lock_timeout = '5s';
	CREATE TABLE IF NOT EXISTS schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL)`

// migrationTx is a migration driver within one transaction. The library's own
// locks a session, which a pooler in transaction mode hands to someone else.
type migrationTx struct {
	ctx context.Context
	tx  pgx.Tx
}

func (m migrationTx) Run(migration io.Reader) error {
	statements, err := io.ReadAll(migration)
	if err == nil {
		_, err = m.tx.Exec(m.ctx, string(statements))
	}
	return err
}

func (m migrationTx) Version() (version int, dirty bool, err error) {
	err = m.tx.QueryRow(m.ctx, "SELECT version, dirty FROM schema_migrations").Scan(&version, &dirty)
	if errors.Is(err, pgx.ErrNoRows) {
		return database.NilVersion, false, nil
	}
	return version, dirty, err
}

func (m migrationTx) SetVersion(version int, dirty bool) error {
	if _, err := m.tx.Exec(m.ctx, "DELETE FROM schema_migrations"); err != nil || version == database.NilVersion {
		return err
	}
	_, err := m.tx.Exec(m.ctx, "INSERT INTO schema_migrations VALUES ($1, $2)", version, dirty)
	return err
}

// The transaction holds the lock, and its owner the connection.

func (migrationTx) Lock() error                          { return nil }
func (migrationTx) Unlock() error                        { return nil }
func (migrationTx) Close() error                         { return nil }
func (migrationTx) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }
func (migrationTx) Drop() error                          { return errors.ErrUnsupported }
