package e2e

import (
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
)

// installed finds a program that make test installs.
func installed(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		for _, dir := range []string{toolsPath(t, name+"/bin") + "/", "", "/usr/sbin/"} {
			if path, err := exec.LookPath(dir + name); err == nil {
				return path
			}
		}
	}
	require.FailNow(t, names[0]+" is not installed: run make test")
	return ""
}

// postgresProgram finds a program of the same version as the tests' server.
func postgresProgram(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(queryValue[string](t, testenv.Postgres(t), "SELECT setting FROM pg_config WHERE name = 'BINDIR'"), name)
}

func queryValue[T any](t testing.TB, database, query string) (value T) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	require.NoError(t, conn.QueryRow(t.Context(), query, pgx.QueryExecModeExec).Scan(&value))
	return value
}

// openDir returns a folder that an unprivileged program may use.
func openDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "toolgate-open-")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o777))
	return dir
}

// unprivileged prepares a program that refuses to run as root.
func unprivileged(t testing.TB, path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = "/"
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		require.NoError(t, err)
		uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
		gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	}
	return cmd
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// postgresOnTCP starts a PostgreSQL with one database, which its superuser reaches with a password.
func postgresOnTCP(t testing.TB, address, superuser, password, database string, initFlags, flags []string) {
	t.Helper()
	initdb, dir := postgresProgram(t, "initdb"), openDir(t)
	cluster := filepath.Join(dir, "data")
	out, err := unprivileged(t, initdb, append(initFlags, "--no-sync", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C",
		"--username="+superuser, "--pwfile="+writeFile(t, filepath.Join(dir, "password"), password), cluster)...).CombinedOutput()
	require.NoError(t, err, "%s", out)

	host, port, _ := net.SplitHostPort(address)
	server := startCommand(t, nil, unprivileged(t, filepath.Join(filepath.Dir(initdb), "postgres"),
		append(flags, "-D", cluster, "-h", host, "-p", port, "--unix_socket_directories=", "--fsync=off", "--lc_messages=C")...))
	t.Cleanup(func() { server.stop(syscall.SIGINT) })
	server.await("(ready to accept connections)")
	conn, err := pgx.Connect(t.Context(), "postgres://"+superuser+":"+password+"@"+address+"/postgres")
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+database)
	require.NoError(t, err)
}
