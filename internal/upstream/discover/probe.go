package discover

import (
	"context"
	"errors"
	"net/url"

	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/upstream"
)

// probe finds what the server does for a caller with no credentials. scanned is the scan that had them.
func (s *Scanner) probe(ctx context.Context, target upstream.Target, scanned Result) model.Probe {
	address, err := url.Parse(target.URL)
	if err != nil {
		return model.Probe{}
	}
	bare := upstream.Target{URL: target.URL, Connection: target.Connection}
	anonymous := scanned
	if !target.Credentials.Equal(bare.Credentials) || target.Bearer != nil {
		anonymous = s.scanAs(ctx, bare, scanned.Transport)
	}

	var offer *model.OAuthOffer
	if anonymous.Status == Failed && anonymous.refused {
		offer = oauthclient.Offer(s.authority(ctx, bare, anonymous))
	}

	auth := risk.Auth{TLS: address.Scheme == "https", Local: upstream.IsLoopback(address.Hostname())}
	switch {
	case anonymous.Status != Failed:
		auth.Posture, auth.Evidence = risk.AuthOpen, "It listed its tools to a caller with no credentials. No tool was called."
	case !anonymous.refused:
		auth.Posture, auth.Evidence = risk.AuthUnknown, "It neither served nor plainly refused a caller with no credentials."
	case offer != nil:
		auth.Posture, auth.Evidence = risk.AuthOAuth, "It refused a caller with no credentials, and publishes OAuth metadata."
	default:
		auth.Posture, auth.Evidence = risk.AuthToken, "It refused a caller with no credentials, and publishes no OAuth metadata."
	}
	answered := scanned.Status != Failed || scanned.refused
	return model.Probe{Auth: auth, OAuth: offer, PublicTLS: auth.TLS && answered && target.CACertificate == ""}
}

// Authority finds the authorization server of a target that has no credentials,
// even if it lists its tools to anyone and wants a token only for calls.
func (s *Scanner) Authority(ctx context.Context, bare upstream.Target) (oauthclient.Authority, error) {
	anonymous := s.scanAs(ctx, bare, bare.Transport)
	found, err := s.authority(ctx, bare, anonymous)
	if errors.Is(err, oauthclient.ErrNoMetadata) && anonymous.Status == Failed && !anonymous.refused {
		err = errors.New("it does not answer as an MCP server; a scan says why")
	}
	return found, err
}

func (s *Scanner) authority(ctx context.Context, bare upstream.Target, anonymous Result) (oauthclient.Authority, error) {
	web, err := s.pool.WebClient(bare)
	if err != nil {
		return oauthclient.Authority{}, err
	}
	return oauthclient.Discover(ctx, web, bare.URL, anonymous.challenges)
}
