package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrNotRunning means that no database is being served from a data folder.
var ErrNotRunning = errors.New("no toolgate is running on it: start `toolgate up` first")

// Running tells an operator's command how to reach the services of a data
// folder that another process has open.
type Running struct {
	DatabaseURL string
	RedisURL    string // empty if the folder's own Redis is not in use
	SecretKey   string // empty if the key is not kept in the folder
}

// FindRunning looks into a data folder without taking or changing it.
func FindRunning(ctx context.Context, path string) (Running, error) {
	running, err := findRunning(ctx, path)
	if err != nil {
		return Running{}, fmt.Errorf("data folder %q: %w", path, err)
	}
	return running, nil
}

func findRunning(ctx context.Context, path string) (Running, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Running{}, err
	}
	if _, err := os.Stat(filepath.Join(path, postgresSocket)); errors.Is(err, fs.ErrNotExist) {
		return Running{}, ErrNotRunning
	} else if err != nil {
		return Running{}, err
	}
	sockets, err := socketRoot(path)
	if err != nil {
		return Running{}, err
	}
	if !listening(ctx, filepath.Join(sockets, postgresSocket)) {
		return Running{}, ErrNotRunning
	}
	running := Running{DatabaseURL: postgresURL(sockets, databaseName)}
	if listening(ctx, filepath.Join(sockets, redisSocket)) {
		running.RedisURL = redisURL(sockets)
	}
	running.SecretKey, err = readKey(filepath.Join(path, keyFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Running{}, err
	}
	return running, nil
}

func listening(ctx context.Context, socket string) bool {
	conn, err := dialSocket(ctx, socket)
	return err == nil && conn.Close() == nil
}
