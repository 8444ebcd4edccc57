package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/accounts"
	"github.com/toolgate/toolgate/internal/control/agents"
	"github.com/toolgate/toolgate/internal/control/plane"
	"github.com/toolgate/toolgate/internal/control/servers"
)

// The names that the demo uses.
const (
	Email      = "demo@example.com"
	ServerSlug = "proxmox"
	AgentName  = "assistant"
	// TrafficAgent makes the demo's own calls, so that they spend none of the other's limits.
	TrafficAgent = "night-shift"
)

// Access is how to use the demo. It is kept in the data folder, so that a
// client set up once goes on working.
type Access struct {
	Password string `json:"password"`
	Org      string `json:"organization"`
	Key      string `json:"agent_key"`
	// TrafficKey is that of TrafficAgent.
	TrafficKey string `json:"traffic_key"`
	ProxyURL   string `json:"-"`
}

// Seed adds whatever is missing of the demo's account, organisation, server and
// agents, and points the server at serverURL. What people changed stays.
// services must allow sign-up.
func Seed(ctx context.Context, services *plane.Services, dataDir, serverURL string) (Access, error) {
	path := filepath.Join(dataDir, "demo.json")
	s := seeder{Services: services}
	saved, err := os.ReadFile(path) //nolint:gosec // the operator's own data folder
	if err == nil {
		err = json.Unmarshal(saved, &s.access)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Access{}, fmt.Errorf("read %s: %w", path, err)
	}
	if err := s.logIn(ctx); err != nil {
		return Access{}, err
	}
	if err := s.addServer(ctx, serverURL); err != nil {
		return Access{}, err
	}
	if err := errors.Join(s.addAgent(ctx, AgentName, &s.access.Key), s.addAgent(ctx, TrafficAgent, &s.access.TrafficKey)); err != nil {
		return Access{}, err
	}
	if saved, err = json.Marshal(s.access); err != nil {
		return Access{}, err
	}
	if err := os.WriteFile(path+".new", saved, 0o600); err != nil {
		return Access{}, err
	}
	return s.access, os.Rename(path+".new", path)
}

type seeder struct {
	*plane.Services
	access Access
	owner  control.Actor
}

func (s *seeder) logIn(ctx context.Context) error {
	login, err := s.Accounts.LogIn(ctx, Email, s.access.Password, netip.IPv6Loopback())
	if err != nil {
		if login, err = s.makeAccount(ctx); err != nil {
			return err
		}
	}
	principal, err := s.Auth.Authenticate(ctx, login.Token)
	if err != nil {
		return err
	}
	account, err := s.Accounts.Get(ctx, principal)
	if err != nil {
		return err
	}
	for _, org := range account.Organizations {
		if org.Slug == s.access.Org || s.access.Org == "" && org.Name == "Demo" {
			s.access.Org = org.Slug
			s.owner, err = s.Auth.Enter(ctx, principal, org.Slug)
			return err
		}
	}
	org, err := s.Organizations.Create(ctx, principal, "Demo")
	if err != nil {
		return err
	}
	s.access.Org = org.Slug
	s.owner, err = s.Auth.Enter(ctx, principal, org.Slug)
	return err
}

// makeAccount resets the password if the account exists, since the demo must print one that works.
func (s *seeder) makeAccount(ctx context.Context) (accounts.Login, error) {
	s.access.Password = rand.Text()
	welcome, err := s.Accounts.SignUp(ctx, Email, s.access.Password, "Demo")
	if !refused(err, control.CodeAlreadyExists) {
		return welcome.Login, err
	}
	if s.access.Password, err = s.Accounts.ResetPassword(ctx, Email); err != nil {
		return accounts.Login{}, err
	}
	return s.Accounts.LogIn(ctx, Email, s.access.Password, netip.IPv6Loopback())
}

func (s *seeder) addServer(ctx context.Context, url string) error {
	server, err := s.Servers.Update(ctx, s.owner, ServerSlug, servers.ServerUpdate{URL: &url})
	if refused(err, control.CodeNotFound) {
		if server, err = s.Servers.Register(ctx, s.owner, servers.NewServer{Slug: ServerSlug, URL: url}); err == nil {
			_, err = s.Policies.Set(ctx, s.owner, ServerSlug, []byte(Policy), nil)
		}
		s.access.Key, s.access.TrafficKey = "", "" // the agents' grants went with the old server
	}
	s.access.ProxyURL = server.ProxyURL
	return err
}

func (s *seeder) addAgent(ctx context.Context, name string, key *string) error {
	if _, err := s.Agents.Get(ctx, s.owner, name); err == nil {
		if *key != "" {
			return nil
		}
		if err := s.Agents.Revoke(ctx, s.owner, name); err != nil {
			return err
		}
	}
	issued, err := s.Agents.Create(ctx, s.owner, agents.NewAgent{Name: name, Servers: []string{ServerSlug}})
	*key = issued.Key
	return err
}

func refused(err error, code control.Code) bool {
	refusal, ok := errors.AsType[*control.Error](err)
	return ok && refusal.Code == code
}
