package discover

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

// probe finds what the server does for a caller with no credentials. scanned is the scan that had them.
func (s *Scanner) probe(ctx context.Context, target upstream.Target, scanned Result) model.Probe {
	address, err := url.Parse(target.URL)
	if err != nil {
		return model.Probe{}
	}
	bare := upstream.Target{URL: target.URL, Connection: target.Connection}
	anonymous := scanned
	if !target.Credentials.Equal(bare.Credentials) {
		anonymous = s.scanAs(ctx, bare, scanned.Transport)
	}

	auth := risk.Auth{TLS: address.Scheme == "https", Local: isLoopback(address.Hostname())}
	switch {
	case anonymous.Status != Failed:
		auth.Posture, auth.Evidence = risk.AuthOpen, "It listed its tools to a caller with no credentials. No tool was called."
	case !anonymous.refused:
		auth.Posture, auth.Evidence = risk.AuthUnknown, "It neither served nor plainly refused a caller with no credentials."
	case s.offersOAuth(ctx, bare, address.EscapedPath()):
		auth.Posture, auth.Evidence = risk.AuthOAuth, "It refused a caller with no credentials, and publishes OAuth metadata."
	default:
		auth.Posture, auth.Evidence = risk.AuthToken, "It refused a caller with no credentials, and publishes no OAuth metadata."
	}
	answered := scanned.Status != Failed || scanned.refused
	return model.Probe{Auth: auth, PublicTLS: auth.TLS && answered && target.CACertificate == ""}
}

func (s *Scanner) offersOAuth(ctx context.Context, target upstream.Target, path string) bool {
	const resource = "/.well-known/oauth-protected-resource"
	return s.publishes(ctx, target, resource+strings.TrimSuffix(path, "/"), "authorization_servers") ||
		s.publishes(ctx, target, resource, "authorization_servers") ||
		s.publishes(ctx, target, "/.well-known/oauth-authorization-server", "authorization_endpoint")
}

// publishes reports whether the server has a JSON document with field at path.
func (s *Scanner) publishes(ctx context.Context, target upstream.Target, path, field string) bool {
	client, err := s.pool.Client(target)
	if err == nil {
		client, err = client.At(path)
	}
	if err != nil {
		return false
	}
	resp, err := client.Do(ctx, upstream.Request{Method: http.MethodGet, Header: http.Header{}})
	if err != nil {
		return false
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK || wire.MediaType(resp.Header) != wire.TypeJSON {
		return false
	}
	body, _ := wire.ReadMessage(resp.Body)
	document, _ := wire.ParseObject(body)
	return document.Get(field) != nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
