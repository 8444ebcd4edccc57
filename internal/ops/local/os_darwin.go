package local

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// firstExtraFile is empty because no path leads through an open folder here.
const firstExtraFile = ""

// macOS has no such signal. The next start stops what was left running.
func signalOnParentDeath(*syscall.SysProcAttr, syscall.Signal) {}

func peerPID(socket int) int {
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}
