package testenv

import (
	"context"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/ops/local"
)

// Server is a PostgreSQL or Redis that one test has to itself and may break.
// Its URL and its data stay the same across restarts. Its methods fail the test
// if they fail, so call them from the test's own goroutine.
type Server struct {
	URL string

	t       testing.TB
	start   func(context.Context) (*local.Service, error)
	service *local.Service
	frozen  []int
}

// PostgresServer starts a PostgreSQL for this test alone. That takes a second
// or so: use Postgres unless the test disturbs the server.
func PostgresServer(t testing.TB) *Server {
	t.Helper()
	return newServer(t, (*local.DataDir).StartPostgres)
}

// RedisServer starts a Redis for this test alone.
func RedisServer(t testing.TB) *Server {
	t.Helper()
	return newServer(t, (*local.DataDir).StartRedis)
}

func newServer(t testing.TB, start func(*local.DataDir, context.Context) (*local.Service, error)) *Server {
	t.Helper()
	dir, err := openScratch()
	require.NoError(t, err)
	server := &Server{t: t, start: func(ctx context.Context) (*local.Service, error) { return start(dir, ctx) }}
	t.Cleanup(func() {
		server.Thaw()
		require.NoError(t, discard(dir))
	})
	server.Start()
	server.URL = server.service.URL
	return server
}

// Start starts the server again after Stop or Kill, and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	service, err := s.start(context.Background())
	require.NoError(s.t, err)
	s.service = service
}

// Stop shuts the server down cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	s.Thaw()
	require.NoError(s.t, s.service.Stop())
}

// Restart is Stop, then Start.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.Start()
}

// Kill ends every process of the server with SIGKILL.
func (s *Server) Kill() {
	s.t.Helper()
	s.Freeze()
	s.release(syscall.SIGKILL)
	<-s.service.Exited()
}

// Freeze suspends every process of the server with SIGSTOP. Connections stay
// open and get no answer until Thaw.
func (s *Server) Freeze() {
	s.t.Helper()
	if s.frozen != nil {
		return
	}
	select {
	case <-s.service.Exited():
		require.FailNow(s.t, "the server is not running")
	default:
	}
	// PostgreSQL's children each lead their own process group, so they are found
	// by their parent. Suspended, it neither forks nor frees their ids for reuse.
	s.suspend(s.service.PID())
	children, err := childrenOf(s.service.PID())
	require.NoError(s.t, err)
	for _, pid := range children {
		s.suspend(pid)
	}
}

// Thaw lets a frozen server go on.
func (s *Server) Thaw() {
	s.release(syscall.SIGCONT)
}

func (s *Server) suspend(pid int) {
	s.t.Helper()
	require.NoError(s.t, syscall.Kill(pid, syscall.SIGSTOP))
	s.frozen = append(s.frozen, pid)
	require.Eventually(s.t, func() bool { return halted(pid) }, time.Minute, time.Millisecond, "process %d runs on", pid)
}

// release signals the frozen processes, their parent last.
func (s *Server) release(signal syscall.Signal) {
	for _, pid := range slices.Backward(s.frozen) {
		_ = syscall.Kill(pid, signal) // a child may have ended just before it was frozen
	}
	s.frozen = nil
}
