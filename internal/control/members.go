package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// manager is the least role that may give or take role: only owners manage owners.
func manager(role model.Role) model.Role {
	if role == model.Owner {
		return model.Owner
	}
	return model.Admin
}

// Members lists members by email.
func (s *Service) Members(ctx context.Context, a Actor, page PageRequest) (Page[model.Member], error) {
	return list(ctx, s, a, model.Viewer, page, func(m model.Member) string { return m.Email },
		func(t store.Tenant, after string, limit int) ([]model.Member, error) {
			return t.Members().List(ctx, after, limit)
		})
}

// SetRole changes a member's role. Invitations and connections that they could no longer make become void.
func (s *Service) SetRole(ctx context.Context, a Actor, id string, role model.Role) (member model.Member, err error) {
	if err := cmp.Or(a.Require(model.Admin), checkRole(role)); err != nil {
		return member, err
	}
	err = s.change(ctx, a, manager(role), func(t store.Tenant) (change model.Change, err error) {
		if member, err = a.manage(ctx, t, id); err != nil {
			return change, err
		}
		change = model.Change{
			Action: "member.role_changed", Target: member.Email,
			Detail: map[string]string{"from": string(member.Role), "to": string(role)},
		}
		member.Role = role
		if err := t.Members().SetRole(ctx, member.ID, role); err != nil {
			return change, err
		}
		if err := cutConnections(ctx, t, change); err != nil {
			return change, err
		}
		grantable := slices.DeleteFunc(model.Roles(), func(r model.Role) bool { return !role.Includes(manager(r)) })
		if err := t.Invitations().Void(ctx, member.ID, grantable); err != nil {
			return change, err
		}
		return change, checkOwnerRemains(ctx, t)
	})
	return member, err
}

// RemoveMember removes a member, with their API tokens, connections and open invitations.
func (s *Service) RemoveMember(ctx context.Context, a Actor, id string) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		member, err := a.manage(ctx, t, id)
		if err != nil {
			return model.Change{}, err
		}
		if err := t.Members().Remove(ctx, member.ID); err != nil {
			return model.Change{}, err
		}
		return model.Change{Action: "member.removed", Target: member.Email}, checkOwnerRemains(ctx, t)
	})
}

// Leave removes the actor from their organisation.
func (s *Service) Leave(ctx context.Context, a Actor) error {
	if err := a.RequireLogin(); err != nil {
		return err
	}
	return s.change(ctx, a, model.Viewer, func(t store.Tenant) (model.Change, error) {
		if err := t.Members().Remove(ctx, a.user.ID); err != nil {
			return model.Change{}, err
		}
		return model.Change{Action: "member.left", Target: a.user.Email}, checkOwnerRemains(ctx, t)
	})
}

// manage finds a member whom the actor may change.
func (a Actor) manage(ctx context.Context, t store.Tenant, id string) (model.Member, error) {
	member, err := t.Members().Get(ctx, parseID(id))
	if err != nil {
		return member, missing(err, "member")
	}
	return member, a.reconfirm(ctx, t, manager(member.Role))
}

// checkOwnerRemains is asked after a change, and so undoes one that leaves no owner.
func checkOwnerRemains(ctx context.Context, t store.Tenant) error {
	if remains, err := t.Members().HasOwner(ctx); err != nil || remains {
		return err
	}
	return refuse(CodeLastOwner, "An organisation needs an owner. Make someone else an owner first, or delete the organisation.")
}
