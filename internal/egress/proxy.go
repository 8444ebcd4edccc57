package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// ProxyError is a failure to get through the operator's HTTP proxy. Tenants see it, so it does not name the proxy.
type ProxyError struct {
	Cause string
}

func (e *ProxyError) Error() string { return e.Cause }

// forwardProxy is the HTTP proxy that the operator's network requires for HTTPS.
type forwardProxy struct {
	choose func(*url.URL) (*url.URL, error)
	byName []string // patterns of the hosts that the proxy resolves itself
}

// UseProxy sends HTTPS through config's proxy, if it has one. Call it before the guard is used.
//
// The proxy is asked for an address that was checked, and not for a name, which it might resolve to another.
// Only a name that matches one of the comma-separated patterns in hosts is left to it, unchecked.
func (g *Guard) UseProxy(config *httpproxy.Config, hosts string) error {
	patterns := splitList(strings.ToLower(hosts))
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || strings.ContainsAny(pattern, ":/") || strings.HasPrefix(pattern, ".") {
			return fmt.Errorf("%q is not a host name, or a pattern such as *.example.com", pattern)
		}
	}
	if config.HTTPSProxy != "" {
		g.proxy = &forwardProxy{choose: config.ProxyFunc(), byName: patterns}
	}
	return nil
}

// forHost returns the proxy for host, or nil if NO_PROXY has it or it is loopback.
func (p *forwardProxy) forHost(host, port string) *url.URL {
	proxy, _ := p.choose(&url.URL{Scheme: "https", Host: net.JoinHostPort(host, port)}) // it fails only for HTTP under CGI
	return proxy
}

func (p *forwardProxy) resolves(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	return slices.ContainsFunc(p.byName, func(pattern string) bool {
		matches, _ := path.Match(pattern, strings.ToLower(host)) // checked in UseProxy
		return matches
	})
}

// dialForHTTPS returns a connection on which to begin TLS with host.
func (g *Guard) dialForHTTPS(ctx context.Context, host, port string) (conn net.Conn, err error) {
	switch proxy := g.proxy.forHost(host, port); {
	case proxy == nil:
		return g.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	case g.proxy.resolves(host):
		return tunnel(ctx, proxy, net.JoinHostPort(host, port))
	}
	addrs, err := g.allowedAddresses(ctx, host)
	if _, unresolved := errors.AsType[*net.DNSError](err); unresolved {
		return nil, &ProxyError{"its host name does not resolve, so its address cannot be checked; " +
			"the operator can leave that to the HTTP proxy by adding the name to TOOLGATE_PROXY_HOSTS"}
	}
	for _, addr := range addrs {
		address := net.JoinHostPort(addr.String(), port)
		if proxy := g.proxy.forHost(addr.String(), port); proxy != nil {
			conn, err = tunnel(ctx, proxy, address)
		} else {
			conn, err = g.DialContext(ctx, "tcp", address)
		}
		if err == nil {
			break
		}
	}
	return conn, err
}

// tunnel has the proxy connect to address. The proxy's own address is not checked, since the operator chose it.
func tunnel(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	dial, port := new(net.Dialer).DialContext, "80"
	if proxy.Scheme == "https" {
		dial, port = new(tls.Dialer).DialContext, "443"
	} else if proxy.Scheme != "http" {
		return nil, &ProxyError{"Toolgate's HTTPS_PROXY must be an http or https URL"}
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), port)))
	if err != nil {
		return nil, &ProxyError{"Toolgate cannot reach its HTTP proxy (HTTPS_PROXY)"}
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := connect(conn, proxy.User, address); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func connect(conn net.Conn, login *url.Userinfo, address string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if login != nil {
		password, _ := login.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)))
	}
	_ = req.Write(conn) // a failure shows in the reply
	// The reader can be dropped: a TLS server says nothing until it is spoken to.
	resp, err := http.ReadResponse(bufio.NewReader(conn), req) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return &ProxyError{"Toolgate's HTTP proxy (HTTPS_PROXY) did not connect to it"}
	case resp.StatusCode == http.StatusForbidden:
		return &ProxyError{"Toolgate's HTTP proxy refuses to connect to it (HTTP 403); if the proxy allows hosts by name, the operator must add this one to TOOLGATE_PROXY_HOSTS"}
	case resp.StatusCode/100 != 2:
		return &ProxyError{fmt.Sprintf("Toolgate's HTTP proxy (HTTPS_PROXY) answered HTTP %d when asked to connect to it", resp.StatusCode)}
	}
	return nil
}
