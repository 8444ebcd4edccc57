package duplex

import (
	"sync"

	"github.com/toolgate/toolgate/internal/worker/quota"
)

const (
	maxStreamBytes  = 16 << 20
	maxBacklogBytes = 256 << 10
)

// queue holds what one stream's reader has yet to take. A reader that falls
// behind loses notifications, never its answer, and holds up nobody else.
type queue struct {
	ready chan struct{} // signalled on each change
	limit int

	mu       sync.Mutex
	messages [][]byte
	size     int
	answer   []byte
	finished bool
	memory   quota.Lease
}

func newQueue(limit int, account *quota.Account) *queue {
	return &queue{ready: make(chan struct{}, 1), limit: limit, memory: quota.Lease{Account: account}}
}

// push reports whether there was room. One message may overshoot the limit, so none is too large.
func (q *queue) push(message []byte) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.finished || q.size >= q.limit || q.memory.Resize(q.size+len(message)) != nil {
		return false
	}
	q.messages, q.size = append(q.messages, message), q.size+len(message)
	q.signal()
	return true
}

// finish ends the queue after answer, which may be nil.
func (q *queue) finish(answer []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.finished {
		q.finished, q.answer = true, answer
		q.charge()
		q.signal()
	}
}

// discard is for a queue whose reader has gone.
func (q *queue) discard() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished, q.messages, q.size, q.answer = true, nil, 0, nil
	q.memory.Release()
}

func (q *queue) charge() { q.memory.Overdraw(q.size + len(q.answer)) }

func (q *queue) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// pop returns the next message, or nil and whether more may come.
func (q *queue) pop() (message []byte, open bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer q.charge()
	if len(q.messages) == 0 {
		message, q.answer = q.answer, nil
		return message, !q.finished
	}
	message, q.messages[0] = q.messages[0], nil
	q.messages, q.size = q.messages[1:], q.size-len(message)
	return message, true
}

// onlyAnswer returns the answer, if it has come with nothing before it.
func (q *queue) onlyAnswer() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.messages) > 0 {
		return nil
	}
	return q.answer
}

func (q *queue) moveTo(other *queue) {
	for message, _ := q.pop(); message != nil; message, _ = q.pop() {
		other.push(message)
	}
}
