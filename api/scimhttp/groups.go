package scimhttp

import (
	"net/http"

	scimerrors "github.com/elimity-com/scim/errors"
	"github.com/elimity-com/scim/schema"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/scim"
)

type group struct {
	resource
	DisplayName string   `json:"displayName"`
	Members     []member `json:"members,omitzero"` // nil if they were not asked for
}

type member struct {
	Value   string `json:"value"`
	Display string `json:"display"`
}

func (r request) showGroup(stored scim.StoredGroup) group {
	id := stored.ID.String()
	shown := group{DisplayName: stored.Name, resource: resource{
		Schemas: []string{schema.GroupSchema}, ID: id, ExternalID: stored.ExternalID,
		Meta: meta{ResourceType: "Group", Location: r.base + "/Groups/" + id, Created: stored.CreatedAt.UTC()},
	}}
	if r.wants("members") {
		shown.Members = make([]member, len(stored.Users))
		for i, user := range stored.Users {
			shown.Members[i] = member{Value: user.ID.String(), Display: user.Email}
		}
	}
	return shown
}

func (s server) listGroups(r request) error {
	query, err := r.query("displayname")
	if err != nil {
		return err
	}
	found, err := s.scim.Groups(r.ctx, r.actor, query, r.wants("members"))
	return replyList(r, query, found, r.showGroup, err)
}

func (s server) getGroup(r request) error {
	stored, err := s.scim.Group(r.ctx, r.actor, r.id(), r.wants("members"))
	return r.reply(http.StatusOK, r.showGroup(stored), err)
}

func (s server) createGroup(r request) error {
	draft, err := r.readGroup()
	if err != nil {
		return err
	}
	stored, err := s.scim.CreateGroup(r.ctx, r.actor, draft)
	shown := r.showGroup(stored)
	return r.created(shown.resource, shown, err)
}

func (s server) replaceGroup(r request) error {
	next, err := r.readGroup()
	if err != nil {
		return err
	}
	stored, err := s.scim.UpdateGroup(r.ctx, r.actor, r.id(), func(g *scim.Group) error {
		*g = next
		return nil
	})
	return r.reply(http.StatusOK, r.showGroup(stored), err)
}

func (r request) readGroup() (scim.Group, error) {
	sent := scim.Group{Members: map[uuid.UUID]bool{}}
	operations, err := r.readResource()
	if err == nil {
		err = applyAll(operations, applyToGroup)(&sent)
	}
	return sent, err
}

// patchGroup answers with no body, which would list every member at each change of one.
func (s server) patchGroup(r request) error {
	operations, err := r.readPatch()
	if err == nil {
		_, err = s.scim.UpdateGroup(r.ctx, r.actor, r.id(), applyAll(operations, applyToGroup))
	}
	return r.reply(http.StatusNoContent, nil, err)
}

func (s server) deleteGroup(r request) error {
	return r.reply(http.StatusNoContent, nil, s.scim.DeleteGroup(r.ctx, r.actor, r.id()))
}

// A change of members that is not understood must not pass for done.
var errMembersPath = badRequest(scimerrors.ScimTypeInvalidPath, `The path to a group's members must be members, or members[value eq "ID"] to remove one.`)

func applyToGroup(o operation, g *scim.Group) error {
	switch o.attribute {
	case "displayname":
		return set(o, &g.DisplayName)
	case "externalid":
		return set(o, &g.ExternalID)
	case "members":
		return setMembers(o, g.Members)
	case "members.value":
		return errMembersPath
	default:
		return nil
	}
}

// setMembers takes the user to remove from the path, as Okta sends it, or from the value, as Entra ID does.
func setMembers(o operation, members map[uuid.UUID]bool) error {
	sent, err := values[member](o)
	if err != nil {
		return err
	}
	switch id, named := o.where["value"]; {
	case named && o.kind == remove:
		sent = []member{{Value: id}}
	case o.where != nil:
		return errMembersPath
	case o.kind == replace, o.kind == remove && !o.hasValue():
		clear(members)
	}
	for _, m := range sent {
		if id := control.ParseID(m.Value); o.kind == remove {
			delete(members, id)
		} else {
			members[id] = true
		}
	}
	return nil
}
