package proxy

import (
	"io"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

const (
	// chunkSize is how much of a body must pass within a client's timeout. A timeout
	// on the whole would fail a large body on a slow link; one on each byte would never end a trickle.
	chunkSize = 64 << 10

	lingerTime = 2 * time.Second
)

// requestBody fails unless its sender keeps up, and holds the memory that it takes until the request ends.
type requestBody struct {
	parser
	w       http.ResponseWriter
	control *http.ResponseController
	from    io.Reader
	length  int64 // as claimed; negative if unknown

	due       int // bytes until the deadline moves on
	memory    quota.Reader
	abandoned bool
}

// openBody sets the first deadline, which also bounds net/http's wait for a body that we refuse unread.
func (p parser) openBody(w http.ResponseWriter, req *http.Request) *requestBody {
	b := &requestBody{parser: p, w: w, control: http.NewResponseController(w), from: req.Body, length: req.ContentLength}
	if b.length != 0 {
		b.extendDeadline()
	}
	return b
}

func (b *requestBody) extendDeadline() {
	b.due = chunkSize
	_ = b.control.SetReadDeadline(time.Now().Add(b.timeout))
}

// Read sets no deadline once the body has ended: that would cancel the request when it passed.
func (b *requestBody) Read(into []byte) (int, error) {
	n, err := b.from.Read(into)
	if b.due -= n; err == nil && b.due <= 0 {
		b.extendDeadline()
	}
	return n, err
}

// readAll charges the body to account, and reads at most one byte past the limit.
func (b *requestBody) readAll(account *quota.Account) ([]byte, error) {
	b.memory = quota.NewReader(b, account)
	return wire.ReadBody(&b.memory, b.length, b.maxBytes)
}

// abandon lets the reply go out while the client is still sending.
func (b *requestBody) abandon() {
	b.abandoned = true
	b.memory.Release()
	_ = b.control.EnableFullDuplex()
	b.w.Header().Set("Connection", "close")
}

// close reads on in an abandoned body for a moment: a client that is cut off
// while it writes reports a broken pipe, not our reason.
func (b *requestBody) close() {
	b.memory.Release()
	if b.abandoned {
		_ = b.control.Flush()
		_ = b.control.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.CopyN(io.Discard, b.from, 4*b.maxBytes)
	}
}
