package graceful

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheBacklogEmptiesAndNothingJoinsIt(t *testing.T) {
	listener, err := Listen(t.Context(), "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	waiting, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	defer func() { _ = waiting.Close() }()

	emptied := make(chan bool, 1)
	go func() {
		emptyBacklog(t.Context(), listener)
		emptied <- true
	}()
	assert.Never(t, func() bool { return len(emptied) > 0 }, 3*handshakeTime, pollInterval)
	accepted, err := listener.Accept()
	require.NoError(t, err)
	require.NoError(t, accepted.Close())
	<-emptied

	_, err = net.DialTimeout("tcp", listener.Addr().String(), 200*time.Millisecond)
	assert.ErrorContains(t, err, "timeout")
}
