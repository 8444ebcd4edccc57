package scimhttp

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/elimity-com/scim/schema"

	"github.com/toolgate/toolgate/internal/control/scim"
	"github.com/toolgate/toolgate/internal/model"
)

type user struct {
	resource
	UserName string `json:"userName"`
	Active   bool   `json:"active"`
	model.SCIMProfile
}

func (r request) showUser(stored model.SCIMUser) user {
	id := stored.ID.String()
	return user{
		resource: resource{
			Schemas: []string{schema.UserSchema}, ID: id, ExternalID: stored.ExternalID,
			Meta: meta{ResourceType: "User", Location: r.base + "/Users/" + id, Created: stored.CreatedAt.UTC(), LastModified: stored.UpdatedAt.UTC()},
		},
		UserName: stored.UserName, Active: stored.Active, SCIMProfile: scim.Written(stored).SCIMProfile,
	}
}

func (s server) listUsers(r request) error {
	query, err := r.query("username")
	if err != nil {
		return err
	}
	found, err := s.scim.Users(r.ctx, r.actor, query)
	return replyList(r, query, found, r.showUser, err)
}

func (s server) getUser(r request) error {
	stored, err := s.scim.User(r.ctx, r.actor, r.id())
	return r.reply(http.StatusOK, r.showUser(stored), err)
}

func (s server) createUser(r request) error {
	operations, err := r.readResource()
	if err != nil {
		return err
	}
	draft := scim.User{Active: true}
	if err := applyAll(operations, applyToUser)(&draft); err != nil {
		return err
	}
	stored, err := s.scim.CreateUser(r.ctx, r.actor, draft)
	shown := r.showUser(stored)
	return r.created(shown.resource, shown, err)
}

// replaceUser keeps active as it is unless the body says otherwise, so that no omission lets someone back in.
func (s server) replaceUser(r request) error {
	operations, err := r.readResource()
	if err != nil {
		return err
	}
	stored, err := s.scim.UpdateUser(r.ctx, r.actor, r.id(), func(u *scim.User) error {
		*u = scim.User{Active: u.Active}
		return applyAll(operations, applyToUser)(u)
	})
	return r.reply(http.StatusOK, r.showUser(stored), err)
}

func (s server) patchUser(r request) error {
	operations, err := r.readPatch()
	if err != nil {
		return err
	}
	stored, err := s.scim.UpdateUser(r.ctx, r.actor, r.id(), applyAll(operations, applyToUser))
	return r.reply(http.StatusOK, r.showUser(stored), err)
}

func (s server) deleteUser(r request) error {
	return r.reply(http.StatusNoContent, nil, s.scim.DeleteUser(r.ctx, r.actor, r.id()))
}

// applyToUser passes over an attribute that is not kept, such as a password or a role.
func applyToUser(o operation, u *scim.User) error {
	switch o.attribute {
	case "active":
		if o.kind != remove && !o.hasValue() {
			return nil
		}
		return set(o, (*boolean)(&u.Active))
	case "username":
		return set(o, &u.UserName)
	case "externalid":
		return set(o, &u.ExternalID)
	case "displayname":
		return set(o, &u.DisplayName)
	case "name":
		return set(o, &u.Name)
	case "name.formatted":
		return set(o, &u.Name.Formatted)
	case "name.givenname":
		return set(o, &u.Name.GivenName)
	case "name.familyname":
		return set(o, &u.Name.FamilyName)
	case "emails":
		return setEmails(o, u)
	case "emails.value":
		return setPartOfEmail(o, u, func(e *model.SCIMEmail) error { return set(o, &e.Value) })
	case "emails.type":
		return setPartOfEmail(o, u, func(e *model.SCIMEmail) error { return set(o, &e.Type) })
	case "emails.primary":
		return setPartOfEmail(o, u, func(e *model.SCIMEmail) error { return set(o, (*boolean)(&e.Primary)) })
	default:
		return nil
	}
}

type email struct {
	Value, Type string
	Primary     boolean
}

func setEmails(o operation, u *scim.User) error {
	sent, err := values[email](o)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for _, e := range sent {
		named[strings.ToLower(e.Value)] = true
	}
	replacesSelected := o.kind == replace || o.kind == remove && len(sent) == 0
	u.Emails = slices.DeleteFunc(u.Emails, func(e model.SCIMEmail) bool {
		return named[strings.ToLower(e.Value)] || replacesSelected && o.selects(e)
	})
	for _, e := range sent {
		if o.kind != remove && e.Value != "" {
			u.Emails = append(u.Emails, model.SCIMEmail{Value: e.Value, Type: e.Type, Primary: bool(e.Primary)})
		}
	}
	return u.CheckSize()
}

// setPartOfEmail makes the email if none is selected, as Entra ID expects of emails[type eq "work"].value.
func setPartOfEmail(o operation, u *scim.User, setPart func(*model.SCIMEmail) error) error {
	i := slices.IndexFunc(u.Emails, o.selects)
	if i < 0 {
		i, u.Emails = len(u.Emails), append(u.Emails, model.SCIMEmail{Type: o.where["type"]})
	}
	if err := setPart(&u.Emails[i]); err != nil {
		return err
	}
	u.Emails = slices.DeleteFunc(u.Emails, func(e model.SCIMEmail) bool { return e.Value == "" })
	return u.CheckSize()
}

func (o operation) selects(e model.SCIMEmail) bool {
	parts := map[string]string{"value": e.Value, "type": e.Type, "primary": strconv.FormatBool(e.Primary)}
	for part, wanted := range o.where {
		if !strings.EqualFold(parts[part], wanted) {
			return false
		}
	}
	return true
}
