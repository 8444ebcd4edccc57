package proxy

import (
	"io"
	"net/http"
	"time"
)

// stride is how much of a body must pass within a client's timeout. A timeout
// on the whole would fail a large body on a slow link; one on each byte would never end a trickle.
const stride = 64 << 10

// pacedBody is a request's body that fails unless it keeps up.
type pacedBody struct {
	from    io.Reader
	control *http.ResponseController
	timeout time.Duration
	due     int // bytes until the deadline moves on
}

// start sets the first deadline. It also bounds net/http's wait for a body that we refuse unread.
func (b *pacedBody) start() {
	b.due = stride
	_ = b.control.SetReadDeadline(time.Now().Add(b.timeout))
}

// Read sets no deadline once the body has ended: that would cancel the request when it passed.
func (b *pacedBody) Read(into []byte) (int, error) {
	n, err := b.from.Read(into)
	if b.due -= n; err == nil && b.due <= 0 {
		b.start()
	}
	return n, err
}
