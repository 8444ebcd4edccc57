package groups

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/connections"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// maxNameLength has room for the names that identity providers allow.
const maxNameLength = 256

// Edit is a change to a group, or the making of one if Was has no id. Members and Agents are sorted and distinct.
type Edit struct {
	Was, Next model.Group
	// Admitted are those of its emails whose accounts it is to let into the organisation.
	Admitted []string
}

// Save stores the edit, and gives its effects to everyone concerned. It checks no role.
func (e Edit) Save(ctx context.Context, t store.Tenant, quotas model.Quotas) (model.Change, error) {
	was, next := e.Was, e.Next
	added, removed := without(next.Members, was.Members), without(was.Members, next.Members)
	change := e.describe(added, removed)
	if err := check(next); err != nil {
		return change, err
	}
	if err := e.checkRename(ctx, t, change); err != nil {
		return change, err
	}
	id, err := e.store(ctx, t, quotas)
	if err != nil {
		return change, control.Taken(err, "name", "is that of another group")
	}
	err = cmp.Or(t.Groups().RemoveEmails(ctx, id, removed), t.Groups().AddEmails(ctx, id, e.Admitted, true), t.Groups().AddEmails(ctx, id, added, false))
	if err != nil {
		return change, err
	}
	if len(added) > len(removed) {
		if err := checkEmailQuota(ctx, t, quotas); err != nil {
			return change, err
		}
	}
	concerned := slices.Concat(added, removed)
	if next.Name != was.Name || next.Role != was.Role || !slices.Equal(next.Agents, was.Agents) {
		concerned = slices.Concat(next.Members, removed)
		if err := setAgents(ctx, t, id, next.Agents); err != nil {
			return change, err
		}
	}
	joined, err := AdmitAwaited(ctx, t, e.Admitted)
	if err != nil {
		return change, err
	}
	note(change, "joined", joined)
	return applyTo(ctx, t, concerned, change)
}

func (e Edit) describe(added, removed []string) model.Change {
	change := model.Change{Action: "group.updated", Target: e.Next.Name, Detail: map[string]string{
		"source": string(e.Next.Source), "role": string(e.Next.Role), "agents": strings.Join(e.Next.Agents, ", "),
	}}
	if e.Was.ID == uuid.Nil {
		change.Action = "group.created"
	} else if e.Was.Name != e.Next.Name {
		change.Detail["former_name"] = e.Was.Name
	}
	if e.Next.Claim != "" {
		change.Detail["claim"] = e.Next.Claim
	}
	note(change, "added", added)
	note(change, "removed", removed)
	return change
}

func check(group model.Group) error {
	switch {
	case !fitsName(group.Name) || strings.Trim(group.Name, ".") == "": // "." and ".." cannot stand in a path
		return control.Invalid("name", "must have 1 to %d printable characters, and more than dots", maxNameLength)
	case !fitsName(group.Claim):
		return control.Invalid("claim", "must have at most %d printable characters", maxNameLength)
	case group.Role != "" && !model.Admin.Includes(group.Role):
		return control.Invalid("role", "must be member, viewer, approver or admin; a group cannot make owners")
	}
	return nil
}

// checkRename refuses a name under which rules would no longer apply to the group, since some may deny. SCIM is only
// noted in change: a provider sends names and members together, and a refusal could leave someone in the group.
func (e Edit) checkRename(ctx context.Context, t store.Tenant, change model.Change) error {
	if e.Was.ID == uuid.Nil || e.Was.Name == e.Next.Name {
		return nil
	}
	naming, err := policies.NamingGroup(ctx, t, e.Was.Name, e.Next.Name)
	if len(naming) > 0 && e.Was.Source != model.SCIMGroup {
		return control.RefuseField(control.CodeConflict, "name",
			fmt.Sprintf("would take the group from under the rules of: %.500s. Add the new name to those rules first", strings.Join(naming, ", ")))
	}
	note(change, "named_by", naming)
	return err
}

func fitsName(text string) bool {
	return utf8.RuneCountInString(text) <= maxNameLength && control.Printable(text)
}

func (e Edit) store(ctx context.Context, t store.Tenant, quotas model.Quotas) (uuid.UUID, error) {
	if e.Was.ID != uuid.Nil {
		return e.Was.ID, t.Groups().Update(ctx, e.Next)
	}
	if err := control.CheckRoom(ctx, t, quotas, model.GroupsResource); err != nil {
		return uuid.Nil, err
	}
	return t.Groups().Create(ctx, e.Next)
}

// checkEmailQuota is asked after a change, and so undoes one that lists too many.
func checkEmailQuota(ctx context.Context, t store.Tenant, quotas model.Quotas) error {
	const resource = model.GroupMembersResource
	used, err := t.Usage().Of(ctx, resource)
	if err != nil || used <= quotas[resource] {
		return err
	}
	return control.OverQuota(resource, fmt.Sprintf("This organisation's groups may list %d emails in all, and would list %d. Remove some", quotas[resource], used))
}

func setAgents(ctx context.Context, t store.Tenant, id uuid.UUID, agents []string) error {
	if err := t.Groups().SetAgents(ctx, id, agents); err != nil {
		return err
	}
	stored, err := t.Groups().ByID(ctx, id)
	if unknown := without(agents, stored.Agents); err == nil && len(unknown) > 0 {
		return control.Invalid("agents", "there is no agent %.64q", unknown[0])
	}
	return err
}

// Remove deletes a group, and takes from its members what it gave them. It checks no role.
func Remove(ctx context.Context, t store.Tenant, group model.Group) (model.Change, error) {
	change := model.Change{Action: "group.deleted", Target: group.Name, Detail: map[string]string{"source": string(group.Source)}}
	note(change, "removed", group.Members)
	naming, err := policies.NamingGroup(ctx, t, group.Name, "")
	if err != nil {
		return change, err
	}
	note(change, "named_by", naming)
	if err := t.Groups().Delete(ctx, group.ID); err != nil {
		return change, err
	}
	return applyTo(ctx, t, group.Members, change)
}

// applyTo brings the roles, invitations and connections of the members among emails up to date with their groups, and completes change.
func applyTo(ctx context.Context, t store.Tenant, emails []string, change model.Change) (model.Change, error) {
	// Workers know a person's groups by their connections. These are read first, since some may end.
	touched, err := t.Groups().ConnectionsOf(ctx, emails)
	if err != nil {
		return change, err
	}
	change.Scope = model.Only(touched...)
	changed, err := t.Members().ApplyGroupRoles(ctx, emails)
	if err != nil {
		return change, err
	}
	var roles []string
	for _, member := range changed {
		roles = append(roles, fmt.Sprintf("%s from %s to %s", member.Email, member.From, member.To))
		if err := t.Invitations().Void(ctx, member.UserID, control.Grantable(member.To)); err != nil {
			return change, err
		}
	}
	note(change, "roles_changed", distinct(roles))
	if len(touched) == 0 {
		return change, nil
	}
	return change, connections.RevokeUnentitled(ctx, t, change)
}

// note adds a list to a change's detail, unless it is empty.
func note(change model.Change, name string, values []string) {
	if len(values) > 0 {
		change.Detail[name] = strings.Join(values, ", ")
	}
}

func distinct(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// without returns the values that are not in a sorted list.
func without(values, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		_, found := slices.BinarySearch(sorted, value)
		return found
	})
}
