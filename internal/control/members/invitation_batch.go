package members

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	// maxBatch bounds how long the organisation is locked.
	maxBatch = 500
	// maxMistakesNamed keeps a refusal readable.
	maxMistakesNamed = 5
)

// NewInvitations names the people to invite, by a list, a group or both.
type NewInvitations struct {
	Emails []string   `json:"emails,omitempty" doc:"Each may be a pasted list, parted by commas, semicolons or lines, and may have names, as in Dev <dev1@example.com>"`
	Group  string     `json:"group,omitempty" doc:"A group, of which everyone who has not joined is invited"`
	Role   model.Role `json:"role,omitempty" doc:"member if left out"`
	NoMail bool       `json:"no_mail,omitempty" doc:"Return links to pass on, and mail nobody"`
}

// Invited is what came of [NewInvitations].
type Invited struct {
	Invitations []BatchInvitation `json:"invitations"`
	Skipped     []Skipped         `json:"skipped"`
}

// BatchInvitation is a new invitation, with its secret unless that goes by mail.
type BatchInvitation struct {
	model.Invitation
	Token string `json:"token,omitzero" doc:"Shown once, if the invitation is not mailed"`
	Link  string `json:"link,omitzero" doc:"Shown once, if the invitation is not mailed"`
}

// SkipReason is why someone was not invited.
type SkipReason string

// The reasons.
const (
	AlreadyMember  SkipReason = "member"
	AlreadyInvited SkipReason = "invited"
	WasRemoved     SkipReason = "removed"  // a group still lists them, but only naming them invites them back
	OverBatch      SkipReason = "too_many" // the same request, made again, goes on with them
)

// Skipped is someone who was not invited.
type Skipped struct {
	Email  string     `json:"email"`
	Reason SkipReason `json:"reason" enum:"member,invited,removed,too_many"`
}

// InviteMany invites all of the people who need it or, if it fails, none.
func (s *Service) InviteMany(ctx context.Context, a control.Actor, in NewInvitations) (Invited, error) {
	role := cmp.Or(in.Role, model.MemberRole)
	named, err := readEmails(in)
	if err := cmp.Or(a.Require(model.Admin), a.RequireLogin(), err, checkRole(role), a.Require(control.ManagerOf(role))); err != nil {
		return Invited{}, err
	}
	listed, err := s.groupEmails(ctx, a, in.Group)
	if err != nil {
		return Invited{}, err
	}
	emails, skipped := withGroup(named, listed)
	return control.InDirectory(ctx, s.store, func(d store.Directory) (Invited, error) {
		result := Invited{Skipped: skipped}
		for _, email := range emails {
			reason := OverBatch
			if len(result.Invitations) < maxBatch {
				if reason, err = reasonToSkip(ctx, d, a, email); err != nil {
					return Invited{}, err
				}
			}
			if reason != "" {
				result.Skipped = append(result.Skipped, Skipped{email, reason})
				continue
			}
			issued, err := s.invite(ctx, d, a, email, role, s.mail.On && !in.NoMail)
			if err != nil {
				return Invited{}, err
			}
			if issued.Mail != "" {
				issued.Token, issued.Link = "", ""
			}
			result.Invitations = append(result.Invitations, BatchInvitation(issued))
		}
		return result, nil
	})
}

// readEmails returns the distinct addresses in a request, in order.
func readEmails(in NewInvitations) ([]string, error) {
	var emails, mistakes []string
	for _, entry := range mail.SplitAddresses(strings.Join(in.Emails, "\n")) {
		if email := control.FoldEmail(entry); control.CheckEmail(email) == nil {
			emails = append(emails, email)
		} else if len(mistakes) < maxMistakesNamed {
			mistakes = append(mistakes, mail.Quote(entry))
		}
	}
	slices.Sort(emails)
	switch emails = slices.Compact(emails); {
	case len(mistakes) > 0:
		return nil, control.Invalid("emails", "must hold only email addresses, and not %s", strings.Join(mistakes, ", "))
	case len(emails) == 0 && in.Group == "":
		return nil, control.Invalid("emails", "must hold an email address, unless a group is named")
	case len(emails) > maxBatch:
		return nil, control.Invalid("emails", "must hold at most %d addresses, and holds %d", maxBatch, len(emails))
	}
	return emails, nil
}

func (s *Service) groupEmails(ctx context.Context, a control.Actor, name string) ([]model.GroupEmail, error) {
	if name == "" {
		return nil, nil
	}
	return control.Read(ctx, s.store, a, model.Admin, func(t store.Tenant) ([]model.GroupEmail, error) {
		group, err := t.Groups().Get(ctx, name)
		if err != nil {
			return nil, control.Replace(err, model.ErrNotFound, control.Invalid("group", "must be the name of a group"))
		}
		return t.Groups().Emails(ctx, group.ID)
	})
}

// withGroup adds to the named emails those of a group's that have neither joined nor been removed.
func withGroup(named []string, listed []model.GroupEmail) (emails []string, skipped []Skipped) {
	emails = slices.Clone(named)
	for _, entry := range listed {
		switch _, isNamed := slices.BinarySearch(named, entry.Email); {
		case isNamed:
		case entry.Standing == model.Joined:
			skipped = append(skipped, Skipped{entry.Email, AlreadyMember})
		case entry.Standing == model.Removed:
			skipped = append(skipped, Skipped{entry.Email, WasRemoved})
		default:
			emails = append(emails, entry.Email)
		}
	}
	return emails, skipped
}

// InvitationOptions is what a front end can offer to someone who invites.
type InvitationOptions struct {
	Mail   bool
	Groups []string
}

// InvitationOptions returns them.
func (s *Service) InvitationOptions(ctx context.Context, a control.Actor) (InvitationOptions, error) {
	groups, err := control.Read(ctx, s.store, a, model.Admin, func(t store.Tenant) ([]string, error) { return t.Groups().Names(ctx) })
	return InvitationOptions{Mail: s.mail.On, Groups: groups}, err
}
