package webhooks

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/webhooks/outbound"
	"github.com/toolgate/toolgate/internal/jobs"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	// A job starts no attempt after sendingTime, and so ends well within its lease.
	sendingTime  = 5 * time.Second
	sendingLease = sendingTime + outbound.Timeout + 15*time.Second
	// A sender mostly waits, so there can be one for every webhook of many organisations.
	sendersAtOnce = 16 * maxWebhooks

	// maxDeliveryAge ends the queue of a receiver too slow for each event to use up its retries.
	maxDeliveryAge   = 26 * time.Hour
	deliveryLogAge   = 7 * 24 * time.Hour
	deliveryLogSize  = 1000
	deliveryLogSweep = 6 * time.Hour

	unreadableWebhook = "This webhook was stored under another secret key. Give its URL again."
	webhookOff        = "The webhook was switched off."
)

// Deliveries lists what a webhook was sent, or is still to be, newest first.
func (s *Service) Deliveries(ctx context.Context, a control.Actor, id string, page control.PageRequest) (control.Page[model.Delivery], error) {
	return control.List(ctx, s.store, a, model.Admin, page, func(delivery model.Delivery) string { return delivery.ID.String() },
		func(t store.Tenant, after string, limit int) ([]model.Delivery, error) {
			hook, err := t.Webhooks().Get(ctx, control.ParseID(id))
			if err != nil {
				return nil, control.Missing(err, "webhook")
			}
			if after != "" && uuid.Validate(after) != nil {
				return nil, control.ErrBadCursor
			}
			return t.Deliveries().List(ctx, hook.ID, control.ParseID(after), limit)
		})
}

// Test sends a test event at once, even to a webhook that is switched off, and does not retry it.
func (s *Service) Test(ctx context.Context, a control.Actor, id string) (model.Delivery, error) {
	hook, err := s.Get(ctx, a, id)
	if err != nil {
		return model.Delivery{}, err
	}
	delivery := model.Delivery{ID: uuid.Must(uuid.NewV7()), Event: model.Event{Type: model.EventTest}, CreatedAt: time.Now().UTC()}
	attempt := s.send(ctx, a.Organization().Slug, hook.Webhook, delivery)
	attempt.RetryAfter = 0
	err = s.store.Maintain(ctx, a.Organization().ID, func(t store.Tenant) (err error) {
		if err := t.Deliveries().Queue(ctx, hook.ID, delivery.ID, delivery.Event); err != nil {
			return err
		}
		if delivery, err = t.Deliveries().RecordAttempt(ctx, hook.ID, delivery.ID, attempt); err != nil {
			return err
		}
		return t.Jobs().Schedule(ctx, store.WebhookJob, hook.ID, 0) // which also prunes the log
	})
	return delivery, control.Missing(err, "webhook")
}

// DeliveryJob sends each webhook its events, and retries those that fail.
func (s *Service) DeliveryJob() jobs.Handler {
	return jobs.Handler{Kind: store.WebhookJob, Lease: sendingLease, Run: s.sendDue, AtOnce: sendersAtOnce, PerOrg: maxWebhooks}
}

// sendDue sends a webhook what is due. A new event makes the job due even
// while it runs, so the webhook has a lease of its own; its holder sees to that event.
func (s *Service) sendDue(ctx context.Context, job store.Job) error {
	leased, err := s.lease(ctx, job)
	if err != nil || !leased {
		return err
	}
	for end := time.Now().Add(sendingTime); err == nil && time.Now().Before(end); {
		err = s.sendNext(ctx, job)
	}
	if err = control.IgnoreNotFound(err); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	// Even a process that is shutting down hands over, or the next would wait out the lease.
	ctx, cancel := jobs.LeaseContext(ctx)
	defer cancel()
	return control.IgnoreNotFound(s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error { return release(ctx, t, job.Subject) }))
}

func (s *Service) lease(ctx context.Context, job store.Job) (leased bool, err error) {
	ctx, cancel := jobs.LeaseContext(ctx)
	defer cancel()
	err = s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) (err error) {
		if _, err = t.Webhooks().Get(ctx, job.Subject); errors.Is(err, model.ErrNotFound) {
			return t.Jobs().Unschedule(ctx, store.WebhookJob, job.Subject)
		} else if err != nil {
			return err
		}
		leased, err = t.Webhooks().Lease(ctx, job.Subject, sendingLease)
		return err
	})
	return leased, err
}

// sendNext makes one attempt, or returns model.ErrNotFound if none is due.
func (s *Service) sendNext(ctx context.Context, job store.Job) error {
	var (
		org      string
		hook     model.Webhook
		delivery model.Delivery
	)
	err := s.store.Read(ctx, job.OrgID, func(t store.Tenant) (err error) {
		if delivery, err = t.Deliveries().Due(ctx, job.Subject); err != nil {
			return err
		}
		if hook, err = t.Webhooks().Get(ctx, job.Subject); err != nil {
			return err
		}
		org, err = t.Slug(ctx)
		return err
	})
	if err != nil {
		return err
	}
	attempt := model.Attempt{Error: webhookOff} // an event can slip in as it is switched off
	if hook.Enabled {
		attempt = s.send(ctx, org, hook, delivery)
		attempt.RetryAfter = jobs.RetryPause(delivery.Attempts, attempt.RetryAfter)
	}
	return s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error {
		_, err := t.Deliveries().RecordAttempt(ctx, hook.ID, delivery.ID, attempt)
		return err
	})
}

func (s *Service) send(ctx context.Context, org string, hook model.Webhook, delivery model.Delivery) model.Attempt {
	target := s.target(hook)
	if target.URL == "" {
		return model.Attempt{Error: unreadableWebhook}
	}
	return s.sender.Send(ctx, hook.Format, target, outbound.Message{
		Event: delivery.Event, ID: delivery.ID, Time: delivery.CreatedAt, Org: org, PublicURL: s.publicURL,
	})
}

func release(ctx context.Context, t store.Tenant, hook uuid.UUID) error {
	if err := t.Webhooks().Release(ctx, hook); err != nil {
		return err
	}
	if err := t.Deliveries().Abandon(ctx, hook, maxDeliveryAge, "The receiver did not take it within a day."); err != nil {
		return err
	}
	if err := t.Deliveries().Prune(ctx, hook, deliveryLogAge, deliveryLogSize); err != nil {
		return err
	}
	// This waits for any event that is being queued, so that the next query cannot miss it.
	if err := t.Jobs().Schedule(ctx, store.WebhookJob, hook, 0); err != nil {
		return err
	}
	next, err := t.Deliveries().UntilNext(ctx, hook, deliveryLogSweep)
	if err != nil {
		return err
	}
	return t.Jobs().Schedule(ctx, store.WebhookJob, hook, next)
}
