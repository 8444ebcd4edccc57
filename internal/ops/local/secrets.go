package local

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolgate/toolgate/internal/secret"
)

// PostgreSQL and Redis run as users of their own images, so a folder is kept
// private by being mounted into one container only.
const (
	mountedDir  = 0o755
	mountedFile = 0o644
)

// Secrets are those of the compose deployment: a folder each for Toolgate, PostgreSQL and Redis.
type Secrets struct {
	Dir             string
	Postgres, Redis string // host:port
	Key             string // if set, the master key to keep
}

// Ensure generates what is missing and keeps what is there. It may be killed at any point.
func (s Secrets) Ensure() error {
	for _, owner := range []string{"toolgate", "postgres", "redis"} {
		if err := os.MkdirAll(s.path(owner), mountedDir); err != nil {
			return err
		}
	}
	if err := s.ensureKey(); err != nil {
		return err
	}
	postgresPassword, err := ensurePassword(s.path("postgres/password"))
	if err != nil {
		return err
	}
	redisPassword, err := ensurePassword(s.path("redis/password"))
	if err != nil {
		return err
	}
	databaseURL := fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", superuser, postgresPassword, s.Postgres, databaseName)
	return errors.Join(
		writeLine(s.path("redis/auth.conf"), "requirepass "+redisPassword, mountedFile),
		writeLine(s.path("toolgate/database-url"), databaseURL, privateFile),
		writeLine(s.path("toolgate/redis-url"), "redis://:"+redisPassword+"@"+s.Redis, privateFile),
	)
}

func (s Secrets) path(name string) string { return filepath.Join(s.Dir, name) }

func (s Secrets) ensureKey() error {
	path, given := s.path("toolgate/secret-key"), strings.TrimSpace(s.Key)
	kept, err := readKey(path)
	switch {
	case err == nil && given != "" && given != kept:
		return fmt.Errorf("%s holds another key than TOOLGATE_SECRET_KEY, and is kept", path)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if _, err := os.Stat(s.path("postgres/password")); err == nil && given == "" {
		return fmt.Errorf("%s is missing, and the database needs its old key: give it as TOOLGATE_SECRET_KEY", path)
	}
	key := cmp.Or(given, secret.GenerateKey())
	if _, err := secret.ParseKey(key); err != nil {
		return fmt.Errorf("TOOLGATE_SECRET_KEY %w", err)
	}
	return writeLine(path, key, privateFile)
}

func ensurePassword(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		password := rand.Text()
		return password, writeLine(path, password, mountedFile)
	}
	password := strings.TrimSpace(string(content))
	if err == nil && password == "" {
		err = fmt.Errorf("%s is empty: restore it from a backup", path)
	}
	return password, err
}
