package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolgate/toolgate/internal/secret"
)

const keyFile = "secret.key"

// SecretKey returns the folder's master key, generating it on first use. Call
// it before the first StartPostgres: beside an existing database a missing key
// is an error, because a new one could not open what the old one sealed.
func (d *DataDir) SecretKey() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	path := filepath.Join(d.path, keyFile)
	key, err := readKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if _, err := os.Lstat(filepath.Join(d.path, clusterDir)); !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is missing, and the database beside it needs its old key: restore the file or set TOOLGATE_SECRET_KEY", path)
	}
	key = secret.GenerateKey()
	if err := writeLine(path, key, privateFile); err != nil {
		return "", fmt.Errorf("save the secret key: %w", err)
	}
	return key, nil
}

func readKey(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the secret key: %w", err)
	}
	key := strings.TrimSpace(string(content))
	if _, err := secret.ParseKey(key); err != nil {
		return "", fmt.Errorf("%s is damaged (it should hold 32 bytes in base64): restore it from a backup", path)
	}
	return key, nil
}
