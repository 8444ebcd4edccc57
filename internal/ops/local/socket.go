package local

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// macOS has 104 bytes for a socket's path and its closing NUL; Linux has 108.
const maxSocketPath = 103

// socketRoot returns a name for the data folder under which clients can reach
// the sockets in it. The servers need none, as they bind by relative paths.
func socketRoot(dataDir string) (string, error) {
	// PostgreSQL clients read a comma as the start of a second host.
	if len(filepath.Join(dataDir, postgresSocket)) <= maxSocketPath && !strings.Contains(dataDir, ",") {
		return dataDir, nil
	}
	// Not os.TempDir: that may be long too, and differ between two commands.
	links := fmt.Sprintf("/tmp/toolgate-%d", os.Geteuid())
	digest := sha256.Sum256([]byte(dataDir))
	link := fmt.Sprintf("%s/%x", links, digest[:16])
	err := makePrivateDir(links)
	if err == nil {
		err = os.Symlink(dataDir, link)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("the path does not fit in a socket address, and no short link to it can be made: %w", err)
	}
	return link, nil
}

func dialSocket(ctx context.Context, path string) (*net.UnixConn, error) {
	dialer := net.Dialer{Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
