package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// parser reads a POST so strictly that the server cannot read it differently.
// Its refusals are recorded, since the request may have been meant as a call.
type parser struct {
	maxBytes int64
	timeout  time.Duration // for each chunk
}

// parse returns, with a refusal, as much of the message as was read before the fault.
func (p parser) parse(header http.Header, body *requestBody, account *quota.Account) (message, *Refusal) {
	data, refusal := p.read(header, body, account)
	msg := message{httpMethod: http.MethodPost, header: header, callID: uuid.Must(uuid.NewV7())}
	if refusal != nil {
		return msg, refusal
	}
	var invalid *wire.Error
	account.Parse(len(data), func() { msg.Message, invalid = wire.Parse(data) })
	if invalid == nil {
		invalid = msg.CheckMirrors(header)
	}
	if invalid != nil {
		refusal = rpcError(http.StatusBadRequest, invalid.Code, invalid.Message).recordAs(audit.Invalid)
		refusal.reason = invalid.Redacted()
		return msg, refusal
	}
	msg.read = wire.ReadMethod(msg.Method)
	msg.describeRead()
	msg.received = time.Now()
	return msg, nil
}

func (p parser) read(header http.Header, body *requestBody, account *quota.Account) ([]byte, *Refusal) {
	if wire.MediaType(header) != wire.TypeJSON {
		return nil, invalidRequest(http.StatusUnsupportedMediaType, "Content-Type must be application/json.")
	}
	if encoding := header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return nil, invalidRequest(http.StatusUnsupportedMediaType, "Send the request without Content-Encoding.")
	}
	var data []byte
	var err error
	if body.length <= p.maxBytes {
		data, err = body.readAll(account)
	}
	switch {
	case max(body.length, int64(len(data))) > p.maxBytes:
		body.abandon()
		return nil, invalidRequest(http.StatusRequestEntityTooLarge, fmt.Sprintf("The request is larger than %d bytes (TOOLGATE_MAX_REQUEST_BYTES).", p.maxBytes))
	case quota.IsMemory(err):
		body.abandon()
		return nil, noMemory(err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, invalidRequest(http.StatusRequestTimeout,
			fmt.Sprintf("The request body arrived too slowly: less than %d KiB in %s (TOOLGATE_READ_TIMEOUT).", chunkSize>>10, p.timeout))
	case err != nil:
		return nil, rpcError(http.StatusBadRequest, wire.CodeParse, "The request body was cut short.").recordAs(audit.Invalid)
	}
	return data, nil
}

func invalidRequest(status int, text string) *Refusal {
	return rpcError(status, wire.CodeInvalidRequest, text).recordAs(audit.Invalid)
}
