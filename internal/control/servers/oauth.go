package servers

import (
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/model"
)

// UpstreamCallbackPath is where authorization servers send an admin back to. It is registered with them.
const UpstreamCallbackPath = "/upstream-oauth/callback"

// Tokens holds the OAuth tokens of servers.
type Tokens interface {
	// Bearer returns the holder of a grant's token, or nil if there is no grant.
	Bearer(org, server uuid.UUID, grant model.UpstreamGrant) *credential.Bearer
	// Problem says why a grant needs reconnecting, if it does.
	Problem(server uuid.UUID, grant model.UpstreamGrant) string
	// Warning says why a grant that works will not last, if so.
	Warning(server uuid.UUID, grant model.UpstreamGrant) string
}

// UpstreamOAuth is how a server that takes OAuth stands with Toolgate.
type UpstreamOAuth struct {
	model.GrantSummary
	Warning     string              `json:"warning,omitempty" doc:"Why the connection will not last"`
	Settings    model.OAuthSettings `json:"settings" doc:"What an admin has chosen, which the next connection keeps"`
	Offer       *model.OAuthOffer   `json:"offer,omitzero" doc:"What the latest scan discovered"`
	RedirectURI string              `json:"redirect_uri" doc:"To register with a client of your own"`
}

func (s *Service) presentOAuth(server model.Server) *UpstreamOAuth {
	shown := &UpstreamOAuth{
		GrantSummary: server.Grant.GrantSummary, Settings: server.OAuth.Settings, Offer: server.Probe.OAuth, RedirectURI: s.site.PublicURL + UpstreamCallbackPath,
	}
	switch {
	case server.Grant.ID != uuid.Nil:
		if problem := s.tokens.Problem(server.ID, server.Grant); problem != "" {
			shown.Status, shown.Problem = model.ReconnectNeeded, problem
		} else {
			shown.Warning = s.tokens.Warning(server.ID, server.Grant)
		}
	case shown.Offer != nil || server.OAuth.Saved:
		shown.Status = model.NotConnected
	default:
		return nil
	}
	return shown
}
