package outbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	maxCallsListed = 10
	approvalsText  = `These calls wait for approval in the organisation %s, the newest first:

%s
See all that wait, with their arguments: %s/approvals

Toolgate sends this mail at most every 5 minutes, and %d times a day. To switch it off, go to %s/account
`
)

// However many calls an agent makes, an organisation's approvers get no more mail than this.
var (
	approvalRounds    = control.Allowance{Name: "approval mail", Max: 1, Window: 5 * time.Minute}
	approvalMailInDay = control.Allowance{Name: "a day's approval mail", Max: 30, Window: 24 * time.Hour}
)

// tellApprovers queues a mail to each approver. Too soon after the last, it waits, and one mail then covers all the calls since.
func (o *Outbox) tellApprovers(ctx context.Context, job store.Job) error {
	return o.store.Directory(ctx, func(d store.Directory) error {
		var approvers []string
		err := d.Maintain(ctx, job.OrgID, func(t store.Tenant) error {
			// First, since this waits for a call that is being held, and any later one schedules the job again.
			if err := t.Jobs().Unschedule(ctx, store.ApprovalMailJob, job.Subject); err != nil {
				return err
			}
			pending, err := t.Approvals().Pending(ctx)
			if err != nil || len(pending) == 0 {
				return err
			}
			approvers, err = o.approvers(ctx, t)
			return err
		})
		if err != nil || len(approvers) == 0 {
			return err
		}
		for _, allowance := range []control.Allowance{approvalRounds, approvalMailInDay} {
			wait, err := allowance.Spend(ctx, d, job.OrgID.String())
			if err != nil {
				return err
			}
			if wait > 0 {
				return d.Maintain(ctx, job.OrgID, func(t store.Tenant) error { return t.Jobs().Schedule(ctx, store.ApprovalMailJob, job.Subject, wait) })
			}
		}
		for _, email := range approvers {
			if err := d.QueueMail(ctx, store.Mail{Kind: store.ApprovalMail, To: email, Org: &job.OrgID}); err != nil {
				return err
			}
		}
		return nil
	})
}

// approvers leaves out unverified addresses where anyone may sign up, since those may be other people's.
func (o *Outbox) approvers(ctx context.Context, t store.Tenant) ([]string, error) {
	return t.Members().ApproversToMail(ctx, o.mail.ForStrangers)
}

// approvals names the calls that wait for the recipient. Their arguments stay in Toolgate.
func (o *Outbox) approvals(ctx context.Context, d store.Directory, queued store.Mail) (mail.Message, error) {
	name, err := d.OrganizationName(ctx, *queued.Org)
	if err != nil {
		return mail.Message{}, err
	}
	var (
		calls []model.Approval
		slug  string
	)
	err = d.Maintain(ctx, *queued.Org, func(t store.Tenant) (err error) {
		if calls, err = o.waitingFor(ctx, t, queued.To); err != nil || len(calls) == 0 {
			return cmp.Or(err, model.ErrNotFound)
		}
		slug, err = t.Slug(ctx)
		return err
	})
	orgURL := o.publicURL + "/o/" + slug
	var list strings.Builder
	for _, call := range calls {
		caller := call.Agent
		if call.Person != "" {
			caller += " for " + mail.Quote(call.Person)
		}
		fmt.Fprintf(&list, "%s on %s, by the agent %s, until %s\n%s/approvals/%s\n\n",
			mail.Quote(call.Tool), call.Server, caller, call.ExpiresAt.UTC().Format(timeLayout), orgURL, call.ID)
	}
	return mail.Message{
		Subject: "A call waits for your approval in Toolgate",
		Body:    fmt.Sprintf(approvalsText, mail.Quote(name), strings.TrimSuffix(list.String(), "\n"), orgURL, approvalMailInDay.Max, o.publicURL),
	}, err
}

// waitingFor returns the newest calls that an address's member may decide, if they still want to hear of them.
func (o *Outbox) waitingFor(ctx context.Context, t store.Tenant, email string) ([]model.Approval, error) {
	if approvers, err := o.approvers(ctx, t); err != nil || !slices.Contains(approvers, email) {
		return nil, err
	}
	notOwn, err := t.Approvals().RequiresOtherApprover(ctx)
	if err != nil {
		return nil, err
	}
	calls, err := t.Approvals().List(ctx, model.ApprovalFilter{Status: model.ApprovalPending}, uuid.Max, maxCallsListed)
	return slices.DeleteFunc(calls, func(call model.Approval) bool { return notOwn && call.Person == email }), err
}
