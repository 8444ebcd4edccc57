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
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	handshakeVersion = "2025-11-25"
	clientInfo       = `{"name":"toolgate-scanner","version":"1"}`
	// Some servers list a tool only to clients that could use it.
	clientCapabilities = `{"sampling":{},"elicitation":{"form":{},"url":{}},"roots":{}}`
)

var errNotMCP = errors.New("its reply is not MCP; is this the server's MCP endpoint?")

// refusalError is a server's answer that it will not serve a request.
type refusalError struct {
	method string
	status int
	code   string // of the JSON-RPC error, if there is one
}

// Error leaves out the server's own words, which may quote our credentials.
func (e *refusalError) Error() string {
	if e.code != "" {
		return fmt.Sprintf("it answered %s with JSON-RPC error %.12s", e.method, e.code)
	}
	return fmt.Sprintf("it answered %s with HTTP %d", e.method, e.status)
}

// connection is the little of an MCP client that a scan needs.
type connection struct {
	backend    upstream.Backend
	credential credential.Credential
	session    string
	version    string

	askedForRoots bool
	lastID        int64
}

// open tries the handshake first: some older servers crash on a method that they do not know.
func (c *connection) open(ctx context.Context) (Result, error) {
	result, err := c.handshake(ctx)
	if _, refused := errors.AsType[*refusalError](err); !refused {
		return result, err
	}
	c.session, c.version = "", wire.StatelessVersion
	reply, discoverErr := c.call(ctx, wire.MethodDiscover, nil)
	if discoverErr != nil {
		return Result{}, err
	}
	return c.describe(reply, reply.Child("_meta").Child(wire.MetaServerInfo)), nil
}

func (c *connection) handshake(ctx context.Context) (Result, error) {
	reply, err := c.call(ctx, wire.MethodInitialize, wire.Object{}.
		With("protocolVersion", wire.Quote(handshakeVersion)).
		With("capabilities", jsontext.Value(clientCapabilities)).
		With("clientInfo", jsontext.Value(clientInfo)))
	if err != nil {
		return Result{}, err
	}
	if c.version, _ = reply.Text("protocolVersion"); !wire.ValidName(c.version) {
		c.version = ""
		return Result{}, errNotMCP
	}
	return c.describe(reply, reply.Child("serverInfo")), c.notify(ctx, wire.Request(nil, wire.MethodInitialized, nil))
}

func (c *connection) describe(reply, serverInfo wire.Object) Result {
	name, _ := serverInfo.Text("name")
	version, _ := serverInfo.Text("version")
	result := Result{ProtocolVersion: printable(c.version, 40), ServerName: printable(name, 200), ServerVersion: printable(version, 100)}
	if capabilities := reply.Get("capabilities"); capabilities.Kind() == '{' && len(capabilities) <= 64<<10 && capabilities.IsValid() {
		result.Capabilities = capabilities
	}
	return result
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
		return nil, &refusalError{method, resp.StatusCode, string(reply.Envelope.Child("error").Get("code"))}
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
		return wire.ServerMessage{}, errNotMCP
	}
	for events := wire.NewEventReader(resp.Body); ; {
		event, err := events.Next()
		if err != nil {
			return wire.ServerMessage{}, upstream.Explain(err)
		}
		switch msg, err := wire.ParseServerMessage(event.Data); {
		case err != nil:
			continue
		case msg.IsResponse():
			return msg, nil
		case msg.ID() != nil:
			c.askedForRoots = c.askedForRoots || msg.Method() == wire.MethodRootsList
			// The server may be waiting for this before it answers us.
			declined := wire.Error{Code: wire.CodeMethodNotFound, Message: "This client only lists tools."}
			if err := c.notify(ctx, declined.Reply(msg.ID())); err != nil {
				return wire.ServerMessage{}, err
			}
		}
	}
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
	if c.session != "" {
		header.Set(wire.HeaderSession, c.session)
	}
	if c.version != "" {
		header.Set(wire.HeaderVersion, c.version)
	}
	return c.backend.Do(ctx, upstream.Request{Method: method, Header: header, Body: body, Credential: c.credential})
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
}

// printable makes a stranger's text fit to store.
func printable(text string, limit int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), limit)], "\x00", "\uFFFD"), "\uFFFD")
}
