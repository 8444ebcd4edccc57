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
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/accounts"
	"github.com/toolgate/toolgate/internal/control/agents"
	"github.com/toolgate/toolgate/internal/control/plane"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/control/servers"
	"github.com/toolgate/toolgate/internal/control/toolsets"
	"github.com/toolgate/toolgate/internal/model"
)

// The names that the demo uses.
const (
	Email       = "demo@example.com"
	ServerSlug  = "proxmox"
	ToolsetSlug = "triage"
	AgentName   = "assistant"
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
	OneURL     string `json:"-"`
	// PasswordChanged is set if Password no longer opens the account.
	PasswordChanged bool `json:"-"`
}

// Seed adds whatever is missing of the demo's account, organisation, servers, toolset and
// agents, and points each server at its URL in urls. What people changed stays.
// services must allow sign-up.
func Seed(ctx context.Context, services *plane.Services, dataDir string, urls map[string]string) (Access, error) {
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
	if err := s.addProxmox(ctx, urls[ServerSlug]); err != nil {
		return Access{}, err
	}
	for _, slug := range []string{ticketsSlug, wikiSlug} {
		if err := s.addServer(ctx, slug, urls[slug]); err != nil {
			return Access{}, err
		}
	}
	if err := errors.Join(s.addToolset(ctx), s.addOrganizationPolicy(ctx)); err != nil {
		return Access{}, err
	}
	s.access.OneURL = s.Toolsets.OrganizationURL(s.owner)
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
	// simulated is the slugs of the servers beside Proxmox, and added those of them that this run registered.
	simulated, added []string
}

func (s *seeder) logIn(ctx context.Context) error {
	login, err := s.enterAccount(ctx)
	if err != nil {
		return err
	}
	principal, err := s.Auth.Authenticate(ctx, login.Token)
	if err != nil {
		return err
	}
	account, err := s.Accounts.SetApprovalMail(ctx, principal, false) // nobody reads that address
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

// enterAccount makes the account if it is missing. A password that someone has changed stays theirs.
func (s *seeder) enterAccount(ctx context.Context) (accounts.Login, error) {
	login, right, err := s.Accounts.LogInAsOperator(ctx, Email, s.access.Password)
	if !refused(err, control.CodeNotFound) {
		s.access.PasswordChanged = !right
		return login, err
	}
	s.access.Password = rand.Text()
	welcome, err := s.Accounts.SignUp(ctx, Email, s.access.Password, "Demo", netip.IPv6Loopback())
	return welcome.Login, err
}

func (s *seeder) addProxmox(ctx context.Context, url string) error {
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

// addServer leaves alone what someone has put under the slug, as they may have in a folder from before the demo had this server.
func (s *seeder) addServer(ctx context.Context, slug, url string) error {
	switch server, err := s.Servers.Get(ctx, s.owner, slug); {
	case err == nil && server.Profile.Name == simulatedPrefix+slug:
		s.simulated = append(s.simulated, slug)
		_, err = s.Servers.Update(ctx, s.owner, slug, servers.ServerUpdate{URL: &url})
		return err
	case !refused(err, control.CodeNotFound):
		return err
	}
	_, err := s.Servers.Register(ctx, s.owner, servers.NewServer{Slug: slug, URL: url})
	if refused(err, control.CodeAlreadyExists, control.CodeQuotaExceeded) {
		return nil
	}
	if s.simulated, s.added = append(s.simulated, slug), append(s.added, slug); err != nil {
		return err
	}
	if _, err = s.Servers.Update(ctx, s.owner, slug, servers.ServerUpdate{AuditResults: new(model.KeepRedactedResults)}); refused(err, control.CodeConflict) {
		return nil // as in addToolset
	}
	return err
}

func (s *seeder) addToolset(ctx context.Context) error {
	members := slices.DeleteFunc([]model.ToolsetMember{
		{Server: ServerSlug, Prefix: new(""), Tools: []string{"pve_list_*", "get_cluster_status", "pve_start_vm"}},
		{Server: ticketsSlug, Tools: []string{"create_ticket", "list_tickets"}, Customize: map[string]model.Customization{
			"create_ticket": {Name: "report_incident", Description: "Open a ticket for the operations team.", Arguments: jsontext.Value(`{"queue":"ops"}`)},
		}},
		{Server: wikiSlug, Tools: []string{"read_page", "search_pages"}},
	}, func(m model.ToolsetMember) bool {
		return m.Server != ServerSlug && !slices.Contains(s.simulated, m.Server)
	})
	_, err := s.Toolsets.Create(ctx, s.owner, toolsets.NewToolset{Slug: ToolsetSlug, ToolsetUpdate: toolsets.ToolsetUpdate{Members: members}})
	// Redis may still name the worker of an older release that last used the folder. A later start then adds the toolset.
	if refused(err, control.CodeAlreadyExists, control.CodeConflict) {
		return nil
	}
	return err
}

// addOrganizationPolicy saves only a first version, and like addToolset may have to wait for a later start.
func (s *seeder) addOrganizationPolicy(ctx context.Context) error {
	_, err := s.Policies.Set(ctx, s.owner, policies.Organization, []byte(organizationPolicy), policies.Expected{0})
	if refused(err, control.CodeStaleVersion, control.CodeConflict) {
		return nil
	}
	return err
}

func (s *seeder) addAgent(ctx context.Context, name string, key *string) error {
	if agent, err := s.Agents.Get(ctx, s.owner, name); err == nil {
		if *key != "" {
			if len(s.added) > 0 {
				_, err = s.Agents.Update(ctx, s.owner, name, agents.AgentUpdate{Servers: slices.Concat(agent.Servers, s.added)})
			}
			return err
		}
		if err := s.Agents.Revoke(ctx, s.owner, name); err != nil {
			return err
		}
	}
	issued, err := s.Agents.Create(ctx, s.owner, agents.NewAgent{Name: name, Servers: append([]string{ServerSlug}, s.simulated...)})
	*key = issued.Key
	return err
}

func refused(err error, codes ...control.Code) bool {
	refusal, ok := errors.AsType[*control.Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}
