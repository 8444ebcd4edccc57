package proxy

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// output is where the stages write a reply. [replyWriter] says what each method does.
type output interface {
	setHeader(name, value string)
	beginStream()
	event(event wire.Event)
	message(status int, message []byte)
	text(status int, id jsontext.Value, text string)
	isStreaming() bool
	takesStream() bool
	resumes() bool
}

// replyWriter answers one request, as JSON or as a stream, whichever the
// client accepts. Timers write to it too, hence the lock.
type replyWriter struct {
	w             http.ResponseWriter
	control       *http.ResponseController
	timeout       time.Duration
	acceptsJSON   bool
	acceptsStream bool

	mu        sync.Mutex
	streaming bool
	closed    bool
}

func newReplyWriter(w http.ResponseWriter, req *http.Request, timeout time.Duration) *replyWriter {
	accept := strings.ToLower(strings.Join(req.Header["Accept"], ","))
	namesJSON, namesStream := strings.Contains(accept, wire.TypeJSON), strings.Contains(accept, wire.TypeStream)
	either := namesJSON == namesStream || strings.Contains(accept, "*/*")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	return &replyWriter{
		w:             w,
		control:       http.NewResponseController(w),
		timeout:       timeout,
		acceptsJSON:   either || namesJSON,
		acceptsStream: either || namesStream || req.Method == http.MethodGet,
	}
}

func (r *replyWriter) setHeader(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.w.Header().Set(name, value)
}

func (r *replyWriter) takesStream() bool { return r.acceptsStream }

// resumes reports whether the client can pick up a stream that broke off, if its events had ids.
func (r *replyWriter) resumes() bool { return r.acceptsStream }

func (r *replyWriter) isStreaming() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.streaming
}

// message ends the reply with a JSON-RPC message. Once a stream has begun the status is lost.
func (r *replyWriter) message(status int, message []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.streaming || !r.acceptsJSON && status == http.StatusOK {
		r.writeEvent(wire.MessageEvent(message))
	} else {
		r.writeBody(status, wire.TypeJSON, message)
	}
	r.closed = true
}

// text ends the reply with something that is not JSON-RPC, and may be empty.
// In a stream it can only be an error under id; with no id the stream just ends.
func (r *replyWriter) text(status int, id jsontext.Value, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.streaming:
		r.writeBody(status, "text/plain; charset=utf-8", []byte(text))
	case id != nil:
		failure := wire.Error{Code: wire.CodeInternal, Message: "HTTP " + strconv.Itoa(status) + ": " + text}
		r.writeEvent(wire.MessageEvent(failure.Reply(id)))
	}
	r.closed = true
}

// event sends one event at once, if the client takes streams.
func (r *replyWriter) event(event wire.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.acceptsStream && !r.closed {
		r.writeEvent(event)
		_ = r.control.Flush()
	}
}

// beginStream sends a stream's headers, which some clients wait for.
func (r *replyWriter) beginStream() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.acceptsStream && !r.closed {
		r.writeStreamHeader()
		r.write(nil)
		_ = r.control.Flush()
	}
}

// close keeps late timers away from a ResponseWriter that is no longer ours.
func (r *replyWriter) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

func (r *replyWriter) writeStreamHeader() {
	if r.streaming {
		return
	}
	r.streaming = true
	header := r.w.Header()
	header.Set("Content-Type", wire.TypeStream)
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("X-Accel-Buffering", "no")
	r.w.WriteHeader(http.StatusOK)
}

func (r *replyWriter) writeEvent(event wire.Event) {
	if !r.closed {
		r.writeStreamHeader()
		r.write(event.Append(make([]byte, 0, len(event.Data)+64)))
	}
}

func (r *replyWriter) writeBody(status int, contentType string, body []byte) {
	if r.closed {
		return
	}
	if len(body) > 0 {
		r.w.Header().Set("Content-Type", contentType)
		r.w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	r.w.WriteHeader(status)
	r.write(body)
}

// write needs no error: net/http cancels the request's context when a write fails.
func (r *replyWriter) write(data []byte) {
	for {
		_ = r.control.SetWriteDeadline(time.Now().Add(r.timeout))
		n, err := r.w.Write(data[:min(len(data), chunkSize)])
		if data = data[n:]; err != nil || len(data) == 0 {
			return
		}
	}
}
