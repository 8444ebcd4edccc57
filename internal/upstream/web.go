package upstream

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

// WebClient returns a client for a server's OAuth metadata and its authorization
// server. It sends none of the server's credentials, and redirects nothing but GET.
func (p *Pool) WebClient(target Target) (*http.Client, error) {
	server, err := url.Parse(target.URL)
	if err != nil {
		return nil, fmt.Errorf("parse server URL: %w", err)
	}
	own, err := p.transport(target.Connection)
	if err != nil {
		return nil, err
	}
	others := own
	if target.CACertificate != "" {
		// A server under a private authority may have its authorization server under that or a public one.
		authorities, _ := x509.SystemCertPool()
		authorities = cmp.Or(authorities, x509.NewCertPool())
		authorities.AppendCertsFromPEM([]byte(target.CACertificate))
		others = newTransport(p.guard, DefaultConnectTimeout*time.Second, authorities)
	}
	return &http.Client{
		Transport: webTransport{server, own, others},
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if via[0].Method != http.MethodGet || len(via) > maxRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}, nil
}

type webTransport struct {
	server      *url.URL
	own, others http.RoundTripper
}

func (t webTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "toolgate")
	switch {
	case sameOrigin(req.URL, t.server):
		return t.own.RoundTrip(req)
	case Confidential(req.URL):
		return t.others.RoundTrip(req)
	}
	return nil, &Error{Cause: "it is not reached over HTTPS", NotSent: true}
}

// Confidential reports whether what is sent to address is hidden from the network.
func Confidential(address *url.URL) bool {
	return address.Hostname() != "" && (address.Scheme == "https" || address.Scheme == "http" && IsLoopback(address.Hostname()))
}

// IsLoopback reports whether host names this machine.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
