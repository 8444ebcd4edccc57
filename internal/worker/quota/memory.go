package quota

import (
	"errors"
	"io"
)

// Small is the size up to which a message is not charged, so that ordinary
// calls go on when the budget is spent. The caps on their number bound them.
const Small = 64 << 10

// Why there is no room for a large message.
var (
	ErrOrgMemory    = errors.New("this organisation's large messages fill its share of the worker's memory (TOOLGATE_ORG_BODY_BYTES)")
	ErrWorkerMemory = errors.New("large messages fill the worker's memory (TOOLGATE_BODY_BYTES)")
)

// IsMemory reports whether err is one of the two.
func IsMemory(err error) bool {
	return errors.Is(err, ErrOrgMemory) || errors.Is(err, ErrWorkerMemory)
}

// Lease is the memory of one holder, which must Release it. It is not safe for
// concurrent use. Without an Account it has no limit.
type Lease struct {
	Account *Account
	charged int64
}

// Resize makes the lease cover size bytes. If there is no room it stays as it was.
func (l *Lease) Resize(size int) error {
	more := l.change(size)
	if more <= 0 {
		l.Overdraw(size)
		return nil
	}
	if !l.Account.bytes.add(more) {
		return ErrOrgMemory
	}
	if !l.Account.worker.bytes.add(more) {
		l.Account.bytes.used.Add(-more)
		return ErrWorkerMemory
	}
	l.charged += more
	return nil
}

// Overdraw is Resize for bytes that are in memory already. It cannot fail, but others then do.
func (l *Lease) Overdraw(size int) {
	if more := l.change(size); more != 0 {
		l.Account.bytes.used.Add(more)
		l.Account.worker.bytes.used.Add(more)
		l.charged += more
	}
}

// Release gives all back. The lease may be used again.
func (l *Lease) Release() { l.Overdraw(0) }

func (l *Lease) change(size int) int64 {
	if l.Account == nil || size <= Small {
		return -l.charged
	}
	return int64(size) - l.charged
}

// Reader charges what is read through it, as it arrives: a claimed length costs its sender nothing.
type Reader struct {
	from  io.Reader
	lease Lease
	size  int
}

// NewReader returns a reader that fails once account has no room for what was read since the last Release.
func NewReader(from io.Reader, account *Account) Reader {
	return Reader{from: from, lease: Lease{Account: account}}
}

func (r *Reader) Read(into []byte) (int, error) {
	n, err := r.from.Read(into)
	r.size += n
	if full := r.lease.Resize(r.size); full != nil {
		return 0, full
	}
	return n, err
}

// Release says that what has been read is no longer held.
func (r *Reader) Release() {
	r.size = 0
	r.lease.Release()
}
