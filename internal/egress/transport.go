package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"
)

// Protect has transport make every connection through the guard, within connectTimeout, and returns it.
func (g *Guard) Protect(transport *http.Transport, connectTimeout time.Duration) *http.Transport {
	transport.TLSHandshakeTimeout = connectTimeout
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		return g.DialContext(ctx, network, address)
	}
	if g.proxy != nil {
		// Not transport.Proxy, which hands the proxy a name that nobody has checked.
		transport.DialTLSContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, connectTimeout)
			defer cancel()
			return g.dialTLS(ctx, address, cmp.Or(transport.TLSClientConfig.Clone(), new(tls.Config)))
		}
	}
	return transport
}

func (g *Guard) dialTLS(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	plain, err := g.dialForHTTPS(ctx, host, port)
	if err != nil {
		return nil, err
	}
	config.ServerName = host
	conn := tls.Client(plain, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = plain.Close()
		return nil, err
	}
	return conn, nil
}
