package local

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// With this set to a data folder, the test binary is a parent to be killed.
const parentEnv = "LOCAL_TEST_PARENT"

func TestMain(m *testing.M) {
	if path := os.Getenv(parentEnv); path == "" {
		m.Run()
	} else if err := actAsParent(path); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func actAsParent(path string) error {
	dir, err := OpenDataDir(path)
	if err != nil {
		return err
	}
	dir.Scratch = true
	for _, start := range []func(context.Context) (*Service, error){dir.StartPostgres, dir.StartRedis} {
		service, err := start(context.Background())
		if err != nil {
			return err
		}
		fmt.Println(service.PID())
	}
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, dir.Close())
}

type parent struct {
	*exec.Cmd
	output *bufio.Reader
}

func startParent(t *testing.T, path string) parent {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env = append(os.Environ(), parentEnv+"="+path)
	cmd.Stderr = os.Stderr
	_, err = cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return parent{cmd, bufio.NewReader(output)}
}

// awaitAndWrite returns the ids of the two servers, once each holds data.
func (p parent) awaitAndWrite(t *testing.T, path string) []int {
	t.Helper()
	pids := make([]int, 2)
	_, err := fmt.Fscan(p.output, &pids[0], &pids[1])
	require.NoError(t, err)
	running, err := FindRunning(t.Context(), path)
	require.NoError(t, err)
	writeData(t, running.DatabaseURL, running.RedisURL)
	return pids
}

func TestStartAfterTheParentIsKilled(t *testing.T) {
	t.Parallel()
	path := closedFolder(t, "data")
	parent := startParent(t, path)
	parent.awaitAndWrite(t, path)
	require.NoError(t, parent.Process.Kill())

	dir := open(t, path)
	if runtime.GOOS == "linux" {
		require.Eventually(t, func() bool {
			return !listening(t.Context(), filepath.Join(dir.sockets, redisSocket))
		}, patience, pollInterval, "the children end with their parent")
	}
	database, cache := startBoth(t, dir)
	assertData(t, database.URL, cache.URL)
}

func TestStartAfterAllAreKilledSparesAReusedProcessID(t *testing.T) {
	t.Parallel()
	path := closedFolder(t, "data")
	parent := startParent(t, path)
	for _, pid := range append(parent.awaitAndWrite(t, path), parent.Process.Pid) {
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}

	// Under the server's own account, where PostgreSQL would take it for itself.
	account, err := postgresAccount()
	require.NoError(t, err)
	bystander := command(t.Context(), account, "cat")
	input, err := bystander.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, bystander.Start())
	for _, file := range []string{clusterDir + "/postmaster.pid", postgresSocket + ".lock"} {
		content, err := os.ReadFile(filepath.Join(path, file))
		require.NoError(t, err)
		rest := content[bytes.IndexByte(content, '\n'):]
		require.NoError(t, os.WriteFile(filepath.Join(path, file), append([]byte(strconv.Itoa(bystander.Process.Pid)), rest...), 0o600))
	}

	database, cache := startBoth(t, open(t, path))
	assertData(t, database.URL, cache.URL)
	require.NoError(t, input.Close())
	assert.NoError(t, bystander.Wait(), "the bystander got a signal")
}

// Where no signal tells children of their parent's death, they are still
// serving at the next start.
func TestStartStopsServersLeftRunning(t *testing.T) {
	t.Parallel()
	first := open(t, closedFolder(t, "data"))
	oldDatabase, oldCache := startBoth(t, first)
	writeData(t, oldDatabase.URL, oldCache.URL)
	require.NoError(t, oldCache.process.Signal(syscall.SIGSTOP))
	require.NoError(t, first.lock.Close())
	first.lock = nil

	database, cache := startBoth(t, open(t, first.Path()))
	for _, old := range []*Service{oldDatabase, oldCache} {
		assert.Eventually(t, func() bool { return !old.running() }, patience, pollInterval)
		assert.NoError(t, old.Stop(), "it was shut down cleanly")
	}
	assertData(t, database.URL, cache.URL)
}

func TestStartAfterInitdbIsInterrupted(t *testing.T) {
	t.Parallel()
	path := closedFolder(t, "data")
	midway := func() bool {
		written, _ := filepath.Glob(filepath.Join(path, clusterDir+"*", "global", "pg_control"))
		return len(written) > 0
	}

	// Cancelling kills initdb outright, and leaves its own children running.
	dir := open(t, path)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for !midway() && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
	}()
	_, err := dir.StartPostgres(ctx)
	require.ErrorIs(t, err, context.Canceled)
	assert.NoDirExists(t, filepath.Join(path, clusterDir))
	require.NoError(t, dir.Close())

	parent := startParent(t, path)
	require.Eventually(t, func() bool { return !midway() }, patience, time.Millisecond)
	require.Eventually(t, midway, patience, time.Millisecond)
	require.NoError(t, parent.Process.Kill())

	database, err := open(t, path).StartPostgres(t.Context())
	require.NoError(t, err)
	assert.Equal(t, databaseName, queryText(t, database.URL, "SELECT current_database()::text"))
}
