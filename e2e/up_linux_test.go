package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const smallDiskBytes = 160 << 20

// smallDisk returns a folder on a file system of its own. That is mounted in
// a namespace, which any user may make, and which ends with the test.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-c", `mount -t tmpfs -o size="$1" tmpfs "$2" && echo mounted && exec sleep 600`, "sh", strconv.Itoa(smallDiskBytes), dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	startCommand(t, nil, cmd).await(`(mounted)`)
	return fmt.Sprintf("/proc/%d/root%s", cmd.Process.Pid, dir)
}

// fill takes all of a disk's space but leave bytes, and returns what gives it back.
func fill(t *testing.T, disk string, leave int64) (free func()) {
	path := filepath.Join(disk, uniqueName("filler"))
	file, err := os.Create(path)
	require.NoError(t, err)
	size, err := file.Write(make([]byte, smallDiskBytes+1))
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.NoError(t, errors.Join(file.Truncate(int64(size)-leave), file.Close()))
	return func() { require.NoError(t, os.Remove(path)) }
}

func TestUpRefusesCallsBeforeItsDiskIsFull(t *testing.T) {
	t.Parallel()
	disk, upstream := smallDisk(t), newRecorder(t)
	up := []string{"up", "--data", filepath.Join(disk, "data")}
	assertNoStart := func() {
		refused := start(t, []string{"TOOLGATE_LISTEN=127.0.0.1:0"}, toolgate(t), up...)
		assert.Equal(t, 1, refused.wait())
		assert.Contains(t, refused.output(), "no space")
	}
	free := fill(t, disk, 20<<20)
	assertNoStart()
	free()

	s := &stack{t: t}
	restart := func() {
		s.api = serve(t, nil, up...)
		s.workers = []*process{s.api}
	}
	restart()
	a := s.signUp(t).protect(upstream.URL, "default: allow")
	require.Equal(t, "allowed", a.outcome("pve_list_vms"))

	free = fill(t, disk, 32<<20)
	refusal := a.post(callOf("pve_list_vms", "{}"))
	assert.Contains(t, refusal.message().text(), "disk is nearly full")
	send(t, http.MethodGet, s.api.URL+"/readyz", "").expect(http.StatusServiceUnavailable)
	a.awaitWarnings("disk_full")
	free()
	require.Equal(t, "allowed", a.outcome("pve_list_vms"), "calls resume by themselves")

	free = fill(t, disk, 0)
	for range 30 {
		assert.Equal(t, "unavailable", a.outcome("pve_list_vms"))
	}
	s.api.stop(syscall.SIGKILL)
	assertNoStart()
	free()
	restart()
	assert.Len(t, upstream.calls(), 2)
	a.awaitAudit(2, "outcome=allowed")
}

func TestUpFailsWhenAStoreEnds(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "data")
	for _, c := range []struct {
		name, program string
		signal        syscall.Signal
	}{{"Redis", "-server", syscall.SIGKILL}, {"Redis", "-server", syscall.SIGTERM}, {"PostgreSQL", "postgres", syscall.SIGQUIT}} {
		up := serve(t, nil, "up", "--data", data)
		children, err := exec.Command("ps", "-o", "pid=,comm=", "--ppid", strconv.Itoa(up.cmd.Process.Pid)).Output()
		require.NoError(t, err)
		for child := range strings.Lines(string(children)) {
			if fields := strings.Fields(child); strings.HasSuffix(fields[1], c.program) {
				pid, err := strconv.Atoi(fields[0])
				require.NoError(t, err)
				require.NoError(t, syscall.Kill(pid, c.signal))
			}
		}
		assert.Equal(t, 1, up.wait(), "%s, %s", c.name, c.signal)
		assert.Contains(t, up.output(), "toolgate: "+c.name+" ended unexpectedly")
	}
}
