// Package e2e tests the built binary as its users meet it: real processes,
// PostgreSQL, Redis and MCP clients, all on loopback.
package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/secret"
)

// patience bounds a wait for something that must happen; it is not a speed test.
const (
	patience = 30 * time.Second
	pollStep = 20 * time.Millisecond
)

var binDir string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "toolgate-e2e-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binDir = dir
	testenv.Main(m)
}

// program installs a Go program on first use. Ours has the race detector if the tests do.
func program(pkg string, race bool) func(testing.TB) string {
	install := sync.OnceValue(func() error {
		cmd := exec.Command("go", "install", fmt.Sprintf("-race=%t", race), pkg)
		cmd.Env = append(os.Environ(), "GOBIN="+binDir)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("go install %s: %w\n%s", pkg, err, out)
		}
		return nil
	})
	return func(t testing.TB) string {
		t.Helper()
		require.NoError(t, install())
		return filepath.Join(binDir, filepath.Base(pkg))
	}
}

var (
	toolgate          = program("../cmd/toolgate", raceEnabled())
	everythingProgram = program("github.com/modelcontextprotocol/go-sdk/conformance/everything-server", false)
)

func raceEnabled() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// process is a child that ends with its test.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
	URL    string

	mu  sync.Mutex
	log bytes.Buffer
}

func start(t testing.TB, env []string, path string, args ...string) *process {
	t.Helper()
	cmd := exec.Command(path, args...)
	cmd.Dir = t.TempDir()
	return startCommand(t, env, cmd)
}

func startCommand(t testing.TB, env []string, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TOOLGATE_") || strings.HasPrefix(v, "OTEL_") })
	p.cmd.Env = slices.Concat(inherited, []string{"GORACE=atexit_sleep_ms=0"}, env)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = p, p, time.Second
	require.NoError(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait()
	}()
	t.Cleanup(func() {
		p.stop(syscall.SIGTERM)
		assert.NotContains(t, p.output(), "DATA RACE")
		assert.NotContains(t, p.output(), "http: panic")
		if t.Failed() {
			t.Logf("%s %v:\n%.6000s", filepath.Base(cmd.Path), cmd.Args[1:], p.output())
		}
	})
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(data)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// await returns the first group of pattern once the process has printed it.
func (p *process) await(pattern string) string {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	for deadline := time.After(2 * patience); ; {
		select {
		case <-p.exited:
			require.Regexp(p.t, expression, p.output(), "the process ended")
		case <-deadline:
			require.FailNow(p.t, "the process never printed "+pattern)
		case <-time.After(pollStep):
		}
		if match := expression.FindStringSubmatch(p.output()); match != nil {
			return match[1]
		}
	}
}

// wait returns the exit status of a process that ends by itself.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * patience):
		_ = p.cmd.Process.Kill()
		require.FailNow(p.t, "the process did not end")
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) stop(signal syscall.Signal) int {
	p.t.Helper()
	_ = p.cmd.Process.Signal(signal) // it may have ended already
	return p.wait()
}

// serve starts a command of ours on a free port, and waits until it listens.
func serve(t testing.TB, env []string, args ...string) *process {
	t.Helper()
	p := start(t, append([]string{"TOOLGATE_LISTEN=127.0.0.1:0"}, env...), toolgate(t), args...)
	p.URL = "http://" + p.await(`listening"?[ ,]"?address"?[=:]"?([\d.:]+)`)
	return p
}

// stack is a deployment: a database, a Redis, the API and some workers.
type stack struct {
	t        testing.TB
	env      []string
	database string
	redis    *testenv.Server
	api      *process
	workers  []*process
}

// newStack starts a deployment. env overrides its settings.
func newStack(t testing.TB, workers int, env ...string) *stack {
	t.Helper()
	return newStackOn(t, testenv.Postgres(t), workers, env...)
}

func newStackOn(t testing.TB, database string, workers int, env ...string) *stack {
	t.Helper()
	s := &stack{t: t, database: database, redis: testenv.RedisServer(t)}
	s.env = append([]string{
		"TOOLGATE_DATABASE_URL=" + s.database,
		"TOOLGATE_REDIS_URL=" + s.redis.URL,
		"TOOLGATE_SECRET_KEY=" + secret.GenerateKey(),
		"TOOLGATE_ALLOW_NETWORKS=127.0.0.0/8",
		"TOOLGATE_SIGNUP=open",
	}, env...)
	s.api = serve(t, s.env, "api")
	for range workers {
		s.addWorker()
	}
	return s
}

func (s *stack) addWorker(env ...string) {
	s.t.Helper()
	s.workers = append(s.workers, serve(s.t, slices.Concat(s.env, env), "proxy"))
}
