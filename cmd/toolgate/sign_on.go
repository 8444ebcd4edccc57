package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/oauth/oidc"
)

type signOnSettings struct {
	OIDCIssuer           string `env:"TOOLGATE_OIDC_ISSUER"             help:"The OpenID Connect provider through which people log in." name:"oidc-issuer"             placeholder:"URL"`
	OIDCClientID         string `env:"TOOLGATE_OIDC_CLIENT_ID"          help:"Toolgate's client id there."                              name:"oidc-client-id"          placeholder:"ID"`
	OIDCClientSecret     string `env:"TOOLGATE_OIDC_CLIENT_SECRET"      help:"Its secret, unless it is a public client."                name:"oidc-client-secret"      placeholder:"SECRET"`
	OIDCClientSecretFile string `env:"TOOLGATE_OIDC_CLIENT_SECRET_FILE" help:"A file that holds it."                                    name:"oidc-client-secret-file" placeholder:"FILE"`
	OIDCTrustedDomains   string `env:"TOOLGATE_OIDC_TRUSTED_DOMAINS"    help:"Email domains whose addresses it need not call verified."  name:"oidc-trusted-domains"    placeholder:"DOMAINS"`
	OIDCGroupsOrgs       string `env:"TOOLGATE_OIDC_GROUPS_ORGS"        help:"Slugs of the organisations that may use its groups claim." name:"oidc-groups-orgs"        placeholder:"SLUGS"`
	Passwords            string `default:"on" enum:"on,off" env:"TOOLGATE_PASSWORDS" help:"Whether people may sign up and log in with a password: on or off."`

	provider  *oidc.Provider
	claimOrgs []string
}

// prepare checks the settings, and makes the provider if they name one.
func (s *signOnSettings) prepare() (err error) {
	if err := readSecrets(secretSetting{"TOOLGATE_OIDC_CLIENT_SECRET", &s.OIDCClientSecret, &s.OIDCClientSecretFile}); err != nil {
		return err
	}
	switch unset := s.OIDCIssuer+s.OIDCClientID+s.OIDCClientSecret+s.OIDCTrustedDomains+s.OIDCGroupsOrgs == ""; {
	case unset && s.Passwords == "off":
		return errors.New("with TOOLGATE_PASSWORDS=off nobody could log in: set TOOLGATE_OIDC_ISSUER and TOOLGATE_OIDC_CLIENT_ID")
	case unset:
		return nil
	case s.OIDCIssuer == "" || s.OIDCClientID == "":
		return errors.New("single sign-on needs both TOOLGATE_OIDC_ISSUER and TOOLGATE_OIDC_CLIENT_ID")
	}
	trusted, err := oidc.ParseDomains(s.OIDCTrustedDomains)
	if err != nil {
		return fmt.Errorf("TOOLGATE_OIDC_TRUSTED_DOMAINS: %w", err)
	}
	s.claimOrgs = strings.Fields(strings.ReplaceAll(s.OIDCGroupsOrgs, ",", " "))
	for _, slug := range s.claimOrgs {
		if control.CheckSlug(slug) != nil {
			return fmt.Errorf("TOOLGATE_OIDC_GROUPS_ORGS: %q is not an organisation's slug; list each in full, as in acme,acme-labs", slug)
		}
	}
	if s.provider, err = oidc.New(s.OIDCIssuer, s.OIDCClientID, s.OIDCClientSecret, trusted, len(s.claimOrgs) > 0); err != nil {
		return fmt.Errorf("TOOLGATE_OIDC_ISSUER %w", err)
	}
	return nil
}
