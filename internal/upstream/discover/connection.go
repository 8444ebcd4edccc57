package discover

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/duplex"
	"github.com/toolgate/toolgate/internal/wire"
)

var (
	errNotMCP     = errors.New("its reply is not MCP; is this the server's MCP endpoint?")
	errUnreadable = errors.New("its answer is not well-formed JSON-RPC")
	errLegacySSE  = errors.New("it answers as an HTTP+SSE server")
)

// refusalError is a server's answer that it will not serve a request.
type refusalError struct {
	method   string
	status   int
	rpcError wire.Object // if there is one
}

// Error leaves out the server's own words, which may quote our credentials.
func (e *refusalError) Error() string {
	if code := e.code(); code != 0 {
		return fmt.Sprintf("it answered %s with JSON-RPC error %d", e.method, code)
	}
	return fmt.Sprintf("it answered %s with HTTP %d", e.method, e.status)
}

func (e *refusalError) code() int {
	code, _ := strconv.Atoi(string(e.rpcError.Get("code")))
	return code
}

// connection is the little of an MCP client that a scan needs.
type connection struct {
	backend    upstream.Backend
	credential credential.Credential
	session    string
	version    string
	cookies    upstream.Cookies

	bridged       bool
	askedForRoots bool
	lastID        int64
}

// call sends a request and returns its result.
func (c *connection) call(ctx context.Context, method string, params wire.Object) (wire.Object, error) {
	c.lastID++
	header := http.Header{}
	if c.version == wire.StatelessVersion {
		header.Set(wire.HeaderMethod, method)
		params = params.With("_meta", wire.Object{}.
			With(wire.MetaVersion, wire.Quote(c.version)).
			With(wire.MetaClientInfo, jsontext.Value(clientInfo)).
			With(wire.MetaClientCapabilities, jsontext.Value(clientCapabilities)).Bytes())
	}
	resp, err := c.send(ctx, http.MethodPost, header, wire.Request(strconv.AppendInt(nil, c.lastID, 10), method, params))
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if method == wire.MethodInitialize {
		c.session = resp.Header.Get(wire.HeaderSession)
	}
	reply, err := c.awaitResponse(ctx, resp)
	if resp.StatusCode != http.StatusOK || reply.IsResponse() && reply.Result == nil {
		return nil, &refusalError{method, resp.StatusCode, reply.Envelope.Child("error")}
	}
	return reply.Result, err
}

func (c *connection) awaitResponse(ctx context.Context, resp *http.Response) (wire.ServerMessage, error) {
	if wire.MediaType(resp.Header) != wire.TypeStream {
		body, err := wire.ReadMessage(resp.Body, resp.ContentLength)
		if err != nil {
			return wire.ServerMessage{}, upstream.Explain(err)
		}
		if msg, err := wire.ParseServerMessage(body); err == nil && msg.IsResponse() {
			return msg, nil
		}
		if wire.OutlineOf(body).IsAnswer() {
			return wire.ServerMessage{}, errUnreadable
		}
		return wire.ServerMessage{}, errNotMCP
	}
	for events := wire.NewEventReader(resp.Body); ; {
		event, err := events.Next()
		if err != nil {
			return wire.ServerMessage{}, upstream.Explain(err)
		}
		switch msg, err := wire.ParseServerMessage(event.Data); {
		case string(event.Type) == "endpoint" && c.version == "":
			return wire.ServerMessage{}, errLegacySSE
		case !event.IsMessage():
		case err != nil && wire.OutlineOf(event.Data).IsAnswer():
			return wire.ServerMessage{}, errUnreadable
		case msg.IsResponse() && msg.Method() == "":
			return msg, nil
		case msg.ID() != nil && msg.ID().Kind() != 'n':
			// The server may be waiting for this before it answers us.
			if err := c.notify(ctx, c.answer(msg)); err != nil {
				return wire.ServerMessage{}, err
			}
		}
	}
}

func (c *connection) answer(request wire.ServerMessage) []byte {
	if request.Method() == duplex.MethodPing {
		return duplex.Pong(request.ID())
	}
	c.askedForRoots = c.askedForRoots || request.Method() == wire.MethodRootsList
	declined := wire.Error{Code: wire.CodeMethodNotFound, Message: "This client only lists tools."}
	return declined.Reply(request.ID())
}

func (c *connection) notify(ctx context.Context, message []byte) error {
	resp, err := c.send(ctx, http.MethodPost, http.Header{}, message)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (c *connection) send(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	header.Set("User-Agent", "toolgate-scanner")
	header.Set(upstream.HeaderScan, "1")
	if c.session != "" {
		header.Set(wire.HeaderSession, c.session)
	}
	if c.version != "" {
		header.Set(wire.HeaderVersion, c.version)
	}
	resp, err := c.backend.Do(ctx, upstream.Request{Method: method, Header: header, Body: body, Credential: c.credential, Cookies: c.cookies})
	if err == nil {
		c.cookies, c.bridged = c.cookies.Update(resp), c.bridged || resp.Header.Get(upstream.HeaderBridge) != ""
	}
	return resp, err
}

// close ends the session even after a timeout, since it may hold a process on the server.
func (c *connection) close(ctx context.Context) {
	if c.session == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if resp, err := c.send(ctx, http.MethodDelete, http.Header{}, nil); err == nil {
		_ = resp.Body.Close()
	}
	c.session = ""
}

// printable makes a stranger's text fit to store.
func printable(text string, limit int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), limit)], "\x00", "\uFFFD"), "\uFFFD")
}
