package graceful

import (
	"context"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// handshakeTime lets a connection that is half made become whole.
const handshakeTime = 100 * time.Millisecond

// dropNewConnections is a socket filter that drops a segment with SYN among its flags.
var dropNewConnections = [...]unix.SockFilter{
	{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: 13},
	{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: 0x02, Jf: 1},
	{Code: unix.BPF_RET | unix.BPF_K, K: 0},
	{Code: unix.BPF_RET | unix.BPF_K, K: 1<<32 - 1},
}

// emptyBacklog returns once no connection waits to be accepted, and none can
// join. The kernel resets those that wait when a listener closes, and by then
// the balancer has sent its request; one that never connected goes elsewhere.
// No library does this, and without it a rolling restart loses calls (TestNoRequestIsLostBetweenConnectingAndAShutdown).
func emptyBacklog(ctx context.Context, listener net.Listener) {
	filter := unix.SockFprog{Len: uint16(len(dropNewConnections)), Filter: &dropNewConnections[0]}
	filtered := onSocket(listener, func(fd int) bool {
		return unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &filter) == nil
	})
	if !filtered {
		return
	}
	time.Sleep(handshakeTime)
	await(ctx, func() bool { return !onSocket(listener, hasBacklog) })
}

func hasBacklog(fd int) bool {
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err == nil && info.Unacked > 0 // of a listener, the length of its queue
}

// onSocket returns what work does, or false if the listener has no socket.
func onSocket(listener net.Listener, work func(fd int) bool) (result bool) {
	tcp, ok := listener.(*net.TCPListener)
	if !ok {
		return false
	}
	raw, err := tcp.SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) { result = work(int(fd)) }) == nil && result
}
