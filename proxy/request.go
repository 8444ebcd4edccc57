package proxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

const lingerTime = 2 * time.Second

func (x *exchange) readMessage() *rejection {
	header := x.req.Header
	if wire.MediaType(header) != wire.TypeJSON {
		return reject(http.StatusUnsupportedMediaType, wire.CodeInvalidRequest, "Content-Type must be application/json.")
	}
	if encoding := header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return reject(http.StatusUnsupportedMediaType, wire.CodeInvalidRequest, "Send the request without Content-Encoding.")
	}
	body, refused := x.readBody()
	if refused != nil {
		return refused
	}
	var invalid *wire.Error
	x.org.Quota.Parse(len(body), func() { x.msg, invalid = wire.Parse(body) })
	if invalid == nil {
		invalid = x.msg.CheckMirrors(header)
	}
	if invalid != nil {
		return &rejection{status: http.StatusBadRequest, Error: *invalid}
	}
	return nil
}

func (x *exchange) readBody() ([]byte, *rejection) {
	if x.req.ContentLength > x.MaxRequestBytes {
		return nil, x.tooLarge()
	}
	x.held = quota.NewReader(&x.in, x.org.Quota)
	body, err := wire.ReadBody(&x.held, x.req.ContentLength, x.MaxRequestBytes)
	switch {
	case int64(len(body)) > x.MaxRequestBytes:
		return nil, x.tooLarge()
	case quota.IsMemory(err):
		x.stopReading()
		return nil, x.noMemory(err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, reject(http.StatusRequestTimeout, wire.CodeInvalidRequest,
			fmt.Sprintf("The request body arrived too slowly: less than %d KiB in %s (TOOLGATE_READ_TIMEOUT).", stride>>10, x.ReadTimeout))
	case err != nil:
		return nil, reject(http.StatusBadRequest, wire.CodeParse, "The request body was cut short.")
	}
	return body, nil
}

// unreadOutcome tells a message that we had no room for from a bad one.
func unreadOutcome(refused *rejection) audit.Outcome {
	switch refused.status {
	case http.StatusTooManyRequests:
		return audit.RateLimited
	case http.StatusServiceUnavailable:
		return audit.Unavailable
	}
	return audit.Invalid
}

func (x *exchange) stopReading() {
	x.cutOff = true
	x.held.Release()
}

func (x *exchange) tooLarge() *rejection {
	x.stopReading()
	return reject(http.StatusRequestEntityTooLarge, wire.CodeInvalidRequest,
		fmt.Sprintf("The request is larger than %d bytes (TOOLGATE_MAX_REQUEST_BYTES).", x.MaxRequestBytes))
}

// rejectWhileSending answers at once, and then reads on for a moment: a client
// that is cut off while it writes reports a broken pipe, not our reason.
func (x *exchange) rejectWhileSending(refused *rejection) {
	_ = x.out.control.EnableFullDuplex()
	x.out.setHeader("Connection", "close")
	x.out.reject(nil, refused)
	_ = x.out.control.Flush()
	_ = x.out.control.SetReadDeadline(time.Now().Add(lingerTime))
	_, _ = io.CopyN(io.Discard, x.req.Body, 4*x.MaxRequestBytes)
}

// upstreamHeader copies only the headers that we know. Any other might carry
// the agent's secrets out, or switch on server features that no rule foresaw.
func (x *exchange) upstreamHeader() http.Header {
	header := make(http.Header, 8)
	for name, values := range x.req.Header {
		switch name {
		case wire.HeaderVersion, wire.HeaderMethod, wire.HeaderName, wire.HeaderLastEventID,
			"Traceparent", "Tracestate", "Baggage", "User-Agent":
			header[name] = values
		default:
			if strings.HasPrefix(name, wire.HeaderParamPrefix) {
				header[name] = values
			}
		}
	}
	if x.session.upstream != "" {
		header.Set(wire.HeaderSession, x.session.upstream)
	}
	return header
}
