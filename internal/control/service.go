// Package control holds the use cases of the control plane, with all of their
// validation and role checks, so that every front end behaves alike.
//
// A front end turns a credential into a [Principal] with [Service.Authenticate],
// and that into an [Actor] in one organisation with [Service.Enter]. A refusal
// is an [*Error], fit to show; any other error is a fault, fit only for the log.
package control

import (
	"cmp"
	"log/slog"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/auth"
	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/oauth/oidc"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

// Config is what a Service depends on.
type Config struct {
	Store   *store.Store
	Keys    *secret.Keyring
	Guard   *egress.Guard
	Scanner *discover.Scanner
	Fleet   Fleet
	// PublicURL and ProxyURL are the base URLs that people and agents use. The second defaults to the first.
	PublicURL, ProxyURL string
	// OpenSignup lets anyone sign up; without it, only the first account can.
	OpenSignup bool
	// Provider, if set, logs people in. With PasswordsOff, nothing else does.
	Provider     *oidc.Provider
	PasswordsOff bool
	// RescanInterval is how often each server is scanned unasked; an hour if zero.
	RescanInterval time.Duration
	Logger         *slog.Logger
}

// Service runs the use cases.
type Service struct {
	store               *store.Store
	guard               *egress.Guard
	scanner             *discover.Scanner
	sealer              *secret.Sealer
	approvalArguments   *secret.Sealer
	webhookSealer       *secret.Sealer
	webhookSender       *webhook.Sender
	tokens              *TokenKeeper
	provider            *oidc.Provider
	signOnTickets       *secret.Sealer
	passwordsOff        bool
	fleet               Fleet
	passwords           *auth.Passwords
	logins              *auth.Logins
	accessTokens        *oauthserver.AccessTokens
	clients             *oauthserver.Clients
	publicURL, proxyURL string
	openSignup          bool
	rescanInterval      time.Duration
	log                 *slog.Logger
	replays             turns
	catalog             catalogCache
	visitors            visitorCounts
}

// New returns a Service.
func New(config Config) *Service {
	log := cmp.Or(config.Logger, slog.Default())
	return &Service{
		store:             config.Store,
		guard:             config.Guard,
		scanner:           config.Scanner,
		sealer:            config.Keys.Sealer(secret.UpstreamCredentials),
		approvalArguments: config.Keys.Sealer(secret.ApprovalArguments),
		webhookSealer:     config.Keys.Sealer(secret.Webhooks),
		webhookSender:     webhook.NewSender(config.Guard),
		tokens:            NewTokenKeeper(config.Store, config.Keys, upstream.NewPool(config.Guard), log),
		provider:          config.Provider,
		signOnTickets:     config.Keys.Sealer(secret.SignOnTickets),
		passwordsOff:      config.PasswordsOff,
		fleet:             config.Fleet,
		passwords:         auth.NewPasswords(),
		logins:            auth.NewLogins(config.Keys),
		accessTokens:      oauthserver.NewAccessTokens(config.Keys),
		clients:           oauthserver.NewClients(config.Guard),
		publicURL:         strings.TrimRight(config.PublicURL, "/"),
		proxyURL:          strings.TrimRight(cmp.Or(config.ProxyURL, config.PublicURL), "/"),
		openSignup:        config.OpenSignup,
		rescanInterval:    cmp.Or(config.RescanInterval, time.Hour),
		log:               log,
	}
}
