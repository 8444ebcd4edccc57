// Package members says who may act in an organisation: its members and their roles, invitations and API tokens.
package members

import (
	"cmp"
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/connections"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Service runs the use cases of members.
type Service struct {
	store     *store.Store
	quotas    model.Quotas
	publicURL string
	mail      control.Mail
}

// New returns a Service whose invitations link to publicURL.
func New(database *store.Store, quotas model.Quotas, publicURL string, mail control.Mail) *Service {
	return &Service{store: database, quotas: quotas, publicURL: publicURL, mail: mail}
}

// List lists members by email.
func (s *Service) List(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[model.Member], error) {
	return control.List(ctx, s.store, a, model.Viewer, page, func(m model.Member) string { return m.Email },
		func(t store.Tenant, after string, limit int) ([]model.Member, error) {
			return t.Members().List(ctx, after, limit)
		})
}

// SetRole changes a member's own role, which a group may raise. Invitations and connections that they could no longer make become void.
func (s *Service) SetRole(ctx context.Context, a control.Actor, id string, role model.Role) (member model.Member, err error) {
	if err := cmp.Or(a.Require(model.Admin), checkRole(role)); err != nil {
		return member, err
	}
	err = control.Change(ctx, s.store, a, control.ManagerOf(role), func(t store.Tenant) (change model.Change, err error) {
		if member, err = manage(ctx, a, t, id); err != nil {
			return change, err
		}
		if member.ID == a.UserID() && !member.OwnRole.Includes(role) {
			return change, control.Refuse(control.CodeForbidden, "You cannot make your own the role that a group gives you. Ask another admin.")
		}
		change = model.Change{
			Action: "member.role_changed", Target: member.Email,
			Detail: map[string]string{"from": string(member.OwnRole), "to": string(role)},
		}
		if err := t.Members().SetRole(ctx, member.ID, role); err != nil {
			return change, err
		}
		if member, err = t.Members().Get(ctx, member.ID); err != nil {
			return change, err
		}
		if member.Role != role {
			change.Detail["role_from_group"] = string(member.Role)
		}
		if err := connections.RevokeUnentitled(ctx, t, change); err != nil {
			return change, err
		}
		if err := t.Invitations().Void(ctx, member.ID, control.Grantable(member.Role)); err != nil {
			return change, err
		}
		return change, checkOwnerRemains(ctx, t)
	})
	return member, err
}

// manage finds a member whom the actor may change.
func manage(ctx context.Context, a control.Actor, t store.Tenant, id string) (model.Member, error) {
	member, err := t.Members().Get(ctx, control.ParseID(id))
	if err != nil {
		return member, control.Missing(err, "member")
	}
	return member, a.Reconfirm(ctx, t, control.ManagerOf(member.Role))
}

// checkOwnerRemains is asked after a change, and so undoes one that leaves no owner.
func checkOwnerRemains(ctx context.Context, t store.Tenant) error {
	if remains, err := t.Members().HasOwner(ctx); err != nil || remains {
		return err
	}
	return control.Refuse(control.CodeLastOwner, "An organisation needs an owner. Make someone else an owner first, or delete the organisation.")
}

func checkRole(role model.Role) error {
	if !role.Valid() {
		return control.Invalid("role", "must be member, viewer, approver, admin or owner")
	}
	return nil
}
