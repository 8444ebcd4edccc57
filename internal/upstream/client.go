// Package upstream carries messages to a registered server, for the proxy and
// for scans. It adds the server's credentials, keeps them within its origin,
// and never repeats a request that may have arrived.
package upstream

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	// DefaultConnectTimeout is in seconds, as a server's setting is.
	DefaultConnectTimeout = 10

	maxRedirects = 3
)

// Doer is a server as Streamable HTTP, whatever it speaks itself. Do's error is an *Error.
type Doer interface {
	Do(ctx context.Context, req Request) (*http.Response, error)
}

// Pool holds the connections to all servers.
type Pool struct {
	guard  *egress.Guard
	shared *inline
}

// NewPool makes every connection through guard.
func NewPool(guard *egress.Guard) *Pool {
	return &Pool{guard: guard, shared: newInline(newTransport(guard, DefaultConnectTimeout*time.Second, nil))}
}

func newTransport(guard *egress.Guard, connectTimeout time.Duration, authorities *x509.CertPool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, connectTimeout)
			defer cancel()
			return guard.DialContext(ctx, network, address)
		},
		TLSClientConfig:     &tls.Config{RootCAs: authorities},
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true, // a compressing server may hold events back
		MaxIdleConns:        4096,
		MaxIdleConnsPerHost: 256,
		// Node and uvicorn close idle connections after 5 s. A call sent just
		// then would fail and could not be repeated, so we close first.
		IdleConnTimeout:        4 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// Close drops the idle connections.
func (p *Pool) Close() { p.shared.CloseIdleConnections() }

// transport gives a server with its own settings its own connections, so that
// one tenant's authority never vouches for another's. They close when idle.
func (p *Pool) transport(settings model.Connection) (_ *inline, err error) {
	timeout := cmp.Or(settings.ConnectTimeout, DefaultConnectTimeout)
	var authorities *x509.CertPool
	if settings.CACertificate != "" {
		if authorities, err = parseCertificates(settings.CACertificate); err != nil {
			return nil, fmt.Errorf("its CA certificate %w", err)
		}
	} else if timeout == DefaultConnectTimeout {
		return p.shared, nil
	}
	return newInline(newTransport(p.guard, time.Duration(timeout)*time.Second, authorities)), nil
}

// Client talks to one server.
type Client struct {
	transport   http.RoundTripper
	url         *url.URL
	credentials http.Header
	bearer      *Bearer
}

// Client returns a client for target.
func (p *Pool) Client(target Target) (*Client, error) {
	address, err := url.Parse(target.URL)
	if err != nil {
		return nil, fmt.Errorf("parse server URL: %w", err)
	}
	address.RawQuery = target.Credentials.Query
	credentials := http.Header{}
	for name, value := range target.Credentials.Headers {
		credentials.Set(name, value)
	}
	transport, err := p.transport(target.Connection)
	return &Client{transport: transport, url: address, credentials: credentials, bearer: target.Bearer}, err
}

// At returns a client for a URL that the server named, which must be within its
// origin. It adds the registered query: a server that takes its credential
// there rarely repeats it in the URL that it names.
func (c *Client) At(reference string) (*Client, error) {
	address, err := c.url.Parse(reference)
	if err != nil || !sameOrigin(address, c.url) {
		return nil, &Error{Cause: "it asks for messages to be sent outside its own origin", NotSent: true}
	}
	address.RawQuery = mergeQuery(address.RawQuery, c.url.RawQuery)
	return &Client{transport: c.transport, url: address, credentials: c.credentials, bearer: c.bearer}, nil
}

// Reference returns address without what it repeats of the registered query,
// so that a later client's At puts newer credentials in its place.
func (c *Client) Reference(address url.URL) string {
	registered := parameters(c.url.RawQuery)
	own := slices.DeleteFunc(parameters(address.RawQuery), func(p parameter) bool {
		return slices.ContainsFunc(registered, func(r parameter) bool { return r.name == p.name && r.value == p.value })
	})
	address.RawQuery = joinQuery(own)
	return address.String()
}

// Request is one exchange of Streamable HTTP. Do takes over Header.
type Request struct {
	Method string
	Header http.Header
	Body   []byte
}

var (
	acceptBoth = []string{wire.TypeJSON + ", " + wire.TypeStream}
	typeJSON   = []string{wire.TypeJSON}
)

// Do sends a request and returns the reply, decompressed. Its error is an *Error.
func (c *Client) Do(ctx context.Context, req Request) (*http.Response, error) {
	req.Header["Accept"] = acceptBoth
	if req.Body != nil {
		req.Header["Content-Type"] = typeJSON
	}
	for name, values := range c.credentials {
		req.Header[name] = values
	}
	var token string
	if c.bearer != nil {
		var err error
		if token, err = c.bearer.Token(ctx); err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+token)
	}
	address := c.url
	for range maxRedirects + 1 {
		resp, err := c.transport.RoundTrip(req.to(ctx, address))
		if err != nil {
			return nil, Explain(err)
		}
		if resp.StatusCode/100 != 3 {
			return c.accept(resp, token)
		}
		_ = resp.Body.Close()
		if address, err = c.follow(address, resp); err != nil {
			return nil, err
		}
	}
	return nil, &Error{Cause: "it redirects in a loop"}
}

func (r Request) to(ctx context.Context, address *url.URL) *http.Request {
	req := &http.Request{Method: r.Method, URL: address, Header: r.Header}
	if r.Body != nil {
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(r.Body)), int64(len(r.Body))
	}
	// Given GetBody, HTTP/1 tries another connection only if not one byte was
	// written, but HTTP/2 also repeats a request that the server has read.
	if r.Body != nil && address.Scheme == "http" {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.Body)), nil }
	}
	return req.WithContext(ctx)
}

// follow takes only 307 and 308: the other redirects may come after the call ran.
func (c *Client) follow(from *url.URL, resp *http.Response) (*url.URL, error) {
	next, err := from.Parse(resp.Header.Get("Location"))
	if err != nil {
		return nil, &Error{Cause: "it redirects to a malformed URL"}
	}
	keepsRequest := resp.StatusCode == http.StatusTemporaryRedirect || resp.StatusCode == http.StatusPermanentRedirect
	if !keepsRequest || !sameOrigin(next, c.url) {
		return nil, &Error{Cause: fmt.Sprintf("it redirects (HTTP %d) to %s://%s%.100s; register that URL if you trust it",
			resp.StatusCode, next.Scheme, next.Host, next.EscapedPath())}
	}
	next.RawQuery = mergeQuery(next.RawQuery, c.url.RawQuery)
	return next, nil
}

func (c *Client) accept(resp *http.Response, token string) (*http.Response, error) {
	var err error
	switch encoding := strings.ToLower(resp.Header.Get("Content-Encoding")); {
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		err = c.refusedCredential(resp, token)
	case encoding == "" || encoding == "identity" || resp.ContentLength == 0:
		return resp, nil
	case encoding == "gzip":
		var plain *gzip.Reader
		if plain, err = gzip.NewReader(resp.Body); err == nil {
			resp.Body, resp.ContentLength = decompressed{plain, resp.Body}, -1
			return resp, nil
		}
		err = &Error{Cause: "its reply is not the gzip that it claims to be"}
	default:
		err = &Error{Cause: fmt.Sprintf("its reply has the unsupported encoding %.20q", encoding)}
	}
	_ = resp.Body.Close()
	return nil, err
}

// refusedCredential does not try again with a new token: a server may pass on the 401 of a service behind it, halfway through a call.
func (c *Client) refusedCredential(resp *http.Response, token string) *Error {
	cause := "it refused the credential that Toolgate holds for it (HTTP %d); an admin must update it"
	switch {
	case token != "" && resp.StatusCode == http.StatusUnauthorized:
		c.bearer.refuse(token)
		cause = "it refused Toolgate's OAuth token (HTTP %d), which will be renewed; if that does not help, an admin must connect it again"
	case token != "":
		cause = "it does not allow this with Toolgate's OAuth token (HTTP %d); an admin may need to connect it with more scopes"
	case len(c.credentials) == 0 && c.url.RawQuery == "":
		cause = "it wants a credential (HTTP %d), and Toolgate holds none for it; an admin must add one, or connect it by OAuth"
	}
	return &Error{Cause: fmt.Sprintf(cause, resp.StatusCode), Status: resp.StatusCode, Challenges: resp.Header.Values("WWW-Authenticate")}
}

type decompressed struct {
	io.Reader
	io.Closer
}
