package servers

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/connections"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

const (
	maxConnectTimeout = 120
	maxCallTimeout    = 24 * 60 * 60
)

// ConnectionUpdate says what to change of how a server is connected to. What is nil stays.
type ConnectionUpdate struct {
	CACertificate  *string `json:"ca_certificate,omitzero" doc:"In PEM; trusted in place of the system's authorities. Empty for those again"`
	ConnectTimeout *int    `json:"connect_timeout,omitzero" doc:"Seconds; 10 at first"`
	CallTimeout    *int    `json:"call_timeout,omitzero" doc:"Seconds that a request may take; 0, as at first, for no limit"`
}

func (u ConnectionUpdate) apply(old model.Connection) (model.Connection, error) {
	next := model.Connection{
		Transport:      old.Transport,
		CACertificate:  strings.TrimSpace(*cmp.Or(u.CACertificate, &old.CACertificate)),
		ConnectTimeout: *cmp.Or(u.ConnectTimeout, new(cmp.Or(old.ConnectTimeout, upstream.DefaultConnectTimeout))),
		CallTimeout:    *cmp.Or(u.CallTimeout, &old.CallTimeout),
	}
	switch {
	case next.ConnectTimeout < 1 || next.ConnectTimeout > maxConnectTimeout:
		return old, control.Invalid("connect_timeout", "must be from 1 to %d seconds", maxConnectTimeout)
	case next.CallTimeout < 0 || next.CallTimeout > maxCallTimeout:
		return old, control.Invalid("call_timeout", "must be from 0 (no limit) to %d seconds", maxCallTimeout)
	case next.CACertificate != "":
		if err := upstream.CheckCertificate(next.CACertificate); err != nil {
			return old, control.Invalid("ca_certificate", "%v", err)
		}
	}
	return next, nil
}

// switchServer does no scan, so that switching off takes effect at once.
func (s *Service) switchServer(ctx context.Context, a control.Actor, server model.Server, enabled bool) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "server.switched", Target: server.Slug, Scope: model.Only(server.ID), Detail: map[string]string{"enabled": strconv.FormatBool(enabled)}}
		return change, control.Missing(t.Servers().SetEnabled(ctx, server.ID, enabled), "server")
	})
}

func checkArgumentMode(mode *model.ArgumentMode) error {
	if mode != nil && !mode.Valid() {
		return control.Invalid("audit_arguments", "must be redacted, keys or none")
	}
	return nil
}

func (s *Service) setAuditArguments(ctx context.Context, a control.Actor, server model.Server, mode model.ArgumentMode) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "server.audit_changed", Target: server.Slug, Scope: model.Only(server.ID), Detail: map[string]string{"audit_arguments": string(mode)}}
		return change, control.Missing(t.Servers().SetAuditArguments(ctx, server.ID, mode), "server")
	})
}

func (s *Service) checkResultMode(ctx context.Context, mode *model.ResultMode, now model.ResultMode) error {
	switch {
	case mode == nil || *mode == now || *mode == model.KeepNoResults:
		return nil
	case *mode != model.KeepRedactedResults:
		return control.Invalid("audit_results", "must be none or redacted")
	}
	return control.RequireCurrentWorkers(ctx, s.workers, "audit_results")
}

func (s *Service) setAuditResults(ctx context.Context, a control.Actor, server model.Server, mode model.ResultMode) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "server.audit_changed", Target: server.Slug, Scope: model.Only(server.ID), Detail: map[string]string{"audit_results": string(mode)}}
		return change, control.Missing(t.Servers().SetAuditResults(ctx, server.ID, mode), "server")
	})
}

func (s *Service) switchClientOAuth(ctx context.Context, a control.Actor, server model.Server, on bool) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "server.client_oauth_switched", Target: server.Slug, Detail: map[string]string{"client_oauth": strconv.FormatBool(on)}}
		if err := t.Servers().SetClientOAuth(ctx, server.ID, on); err != nil {
			return change, control.Missing(err, "server")
		}
		return change, connections.RevokeUnentitled(ctx, t, change)
	})
}

// applySettings makes the parts of an update that need no scan, each as a change of its own.
func (s *Service) applySettings(ctx context.Context, a control.Actor, server model.Server, update ServerUpdate) error {
	if update.Enabled != nil {
		if err := s.switchServer(ctx, a, server, *update.Enabled); err != nil {
			return err
		}
	}
	if update.ClientOAuth != nil {
		if err := s.switchClientOAuth(ctx, a, server, *update.ClientOAuth); err != nil {
			return err
		}
	}
	if update.AuditArguments != nil {
		if err := s.setAuditArguments(ctx, a, server, *update.AuditArguments); err != nil {
			return err
		}
	}
	if update.AuditResults != nil && *update.AuditResults != server.AuditResults {
		if err := s.setAuditResults(ctx, a, server, *update.AuditResults); err != nil {
			return err
		}
	}
	if update.Credentials != nil && *update.Credentials != server.Credentials {
		if err := s.setCredentialMode(ctx, a, server, *update.Credentials); err != nil {
			return err
		}
	}
	return nil
}
