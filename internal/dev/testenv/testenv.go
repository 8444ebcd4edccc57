// Package testenv gives tests a real PostgreSQL and Redis, started from the
// system's binaries. A server that cannot start fails the test; nothing skips.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/ops/local"
)

// shared is the PostgreSQL that all tests of one binary use.
var shared struct {
	inMain    bool
	once      sync.Once
	dir       *local.DataDir
	url       string
	err       error
	databases atomic.Int64
}

// Main runs a package's tests, then stops the server that they shared:
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
//
// It returns rather than exits, so TestMain may defer its own clean-up; the
// testing package still exits with the tests' status.
func Main(m *testing.M) {
	shared.inMain = true
	m.Run()
	if shared.dir == nil {
		return
	}
	if err := discard(shared.dir); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
}

// Postgres returns the URL of a new, empty database, as a superuser. It is
// dropped when the test ends. The server, and so every role, is shared with the
// package's other tests; the package must call Main.
func Postgres(t testing.TB) string {
	t.Helper()
	require.True(t, shared.inMain, "testenv.Postgres needs: func TestMain(m *testing.M) { testenv.Main(m) }")
	shared.once.Do(func() { shared.err = startShared() })
	require.NoError(t, shared.err)

	name := fmt.Sprintf("test_%d", shared.databases.Add(1))
	require.NoError(t, administer("CREATE DATABASE "+name))
	t.Cleanup(func() { require.NoError(t, administer("DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")) })

	database, err := url.Parse(shared.url)
	require.NoError(t, err)
	database.Path = "/" + name
	return database.String()
}

// Redis returns the URL of an empty Redis that the test has to itself.
func Redis(t testing.TB) string {
	t.Helper()
	return RedisServer(t).URL
}

// RedisClient is Redis, connected.
func RedisClient(t testing.TB) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(Redis(t))
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func startShared() (err error) {
	if shared.dir, err = openScratch(); err != nil {
		return err
	}
	service, err := shared.dir.StartPostgres(context.Background())
	if err != nil {
		return err
	}
	shared.url = service.URL
	return nil
}

func administer(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, shared.url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

func openScratch() (*local.DataDir, error) {
	path, err := os.MkdirTemp("", "toolgate-test-")
	if err != nil {
		return nil, err
	}
	dir, err := local.OpenDataDir(path)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(path))
	}
	dir.Scratch = true
	return dir, nil
}

func discard(dir *local.DataDir) error {
	return errors.Join(dir.Close(), os.RemoveAll(dir.Path()))
}
