package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/golang-migrate/migrate/v4"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/toolgate/toolgate/migrations"
)

// Migrate brings the schema up to date. Any number of processes may call it at
// once. When ctx ends it finishes the step that it is on, and stops.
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
	database := stdlib.OpenDB(*config.ConnConfig)
	defer func() { _ = database.Close() }()
	if err := database.PingContext(ctx); err != nil {
		return fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	driver, err := migratepgx.WithInstance(database, &migratepgx.Config{})
	if err != nil {
		return fmt.Errorf("prepare migrations: %w", err)
	}
	defer func() { _ = driver.Close() }()
	migrator, err := migrate.NewWithInstance("embedded", source, "postgres", driver)
	if err != nil {
		return fmt.Errorf("prepare migrations: %w", err)
	}
	defer context.AfterFunc(ctx, func() { migrator.GracefulStop <- true })()
	if err := direction(migrator); err != nil && !errors.Is(err, migrate.ErrNoChange) {
		return fmt.Errorf("migrate: %w", err)
	}
	return ctx.Err()
}
