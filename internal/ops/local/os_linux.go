package local

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// firstExtraFile is the path by which a child reaches cmd.ExtraFiles[0].
const firstExtraFile = "/proc/self/fd/3"

func signalOnParentDeath(attr *syscall.SysProcAttr, signal syscall.Signal) {
	attr.Pdeathsig = signal
}

func peerPID(socket int) int {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(peer.Pid)
}
