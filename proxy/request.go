package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/wire"
)

const (
	lingerTime = 2 * time.Second
	// A claimed length is trusted only this far, so a header alone cannot reserve much memory.
	maxPreallocation = 64 << 10
)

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
	if x.msg, invalid = wire.Parse(body); invalid == nil {
		invalid = x.msg.CheckMirrors(header)
	}
	if invalid != nil {
		return &rejection{http.StatusBadRequest, *invalid}
	}
	return nil
}

func (x *exchange) readBody() ([]byte, *rejection) {
	if x.req.ContentLength > x.MaxRequestBytes {
		return nil, x.tooLarge()
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(x.req.ContentLength, 0), maxPreallocation)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(x.out.w, x.req.Body, x.MaxRequestBytes))
	if _, exceeded := errors.AsType[*http.MaxBytesError](err); exceeded {
		return nil, x.tooLarge()
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, reject(http.StatusRequestTimeout, wire.CodeInvalidRequest, "The request body did not arrive in time.")
	case err != nil:
		return nil, reject(http.StatusBadRequest, wire.CodeParse, "The request body was cut short.")
	}
	return body.Bytes(), nil
}

func (x *exchange) tooLarge() *rejection {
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
