package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// kind is what differs between the servers when they are started and stopped.
type kind struct {
	name     string
	dir      string         // in the data folder
	socket   string         // in the data folder
	shutdown syscall.Signal // asks for a prompt, clean exit
}

// claim is the right to run programs on one server's folder.
//
// Every program started under it inherits the lock, and so do that program's
// children. The lock is therefore free exactly when all of them are gone,
// whatever killed them, which a file of process ids cannot tell once ids are
// reused.
type claim struct {
	kind
	lock *os.File
	log  *os.File
}

// claim waits until nothing from an earlier run works in the server's folder.
func (d *DataDir) claim(ctx context.Context, k kind) (*claim, error) {
	if err := d.checkIdle(k); err != nil {
		return nil, err
	}
	dir := filepath.Join(d.path, k.dir)
	if err := makePrivateDir(dir); err != nil {
		return nil, err
	}
	lock, err := openLock(filepath.Join(dir, "lock"))
	if err != nil {
		return nil, err
	}
	if err := evictLeftovers(ctx, lock, filepath.Join(d.sockets, k.socket), k.shutdown); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	log, err := rotateLog(filepath.Join(dir, "server.log"))
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &claim{kind: k, lock: lock, log: log}, nil
}

// handOver leaves the lock and the log to the programs that inherited them.
func (c *claim) handOver() {
	_ = c.lock.Close()
	_ = c.log.Close()
}

func (d *DataDir) checkIdle(k kind) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lock == nil {
		return errors.New("the data folder is closed")
	}
	if slices.ContainsFunc(d.services, func(s *Service) bool { return s.kind == k && s.running() }) {
		return errors.New("it is already running")
	}
	return nil
}

func evictLeftovers(ctx context.Context, lock *os.File, socket string, shutdown syscall.Signal) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout, fmt.Errorf(
		"processes of an earlier run have not ended after %s; list them with: lsof %q", stopTimeout, lock.Name()))
	defer cancel()
	asked := false
	for {
		if locked, err := tryLock(lock); locked || err != nil {
			return err
		}
		// What does not listen is starting, stopping or about to end by itself.
		asked = asked || signalListener(ctx, socket, shutdown)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// signalListener signals the process that listens on one of our private
// sockets. The kernel names it, which proves that it is ours.
func signalListener(ctx context.Context, socket string, signal syscall.Signal) bool {
	pid := listenerPID(ctx, socket)
	if pid <= 0 {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	// Asking again shows that the id was not reused before we took hold of it.
	return listenerPID(ctx, socket) == pid && wakeAndSignal(process, signal) == nil
}

// listenerPID returns 0 if nobody listens, or somebody in another PID namespace.
func listenerPID(ctx context.Context, socket string) int {
	conn, err := dialSocket(ctx, socket)
	if err != nil {
		return 0
	}
	defer func() { _ = conn.Close() }()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0
	}
	pid := 0
	_ = raw.Control(func(fd uintptr) { pid = peerPID(int(fd)) })
	return pid
}

// rotateLog starts an empty log and keeps the last run's beside it.
func rotateLog(path string) (*os.File, error) {
	if err := os.Rename(path, path+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, privateFile)
}
