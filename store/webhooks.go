package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Webhooks holds an organisation's webhooks.
type Webhooks orgQueries

// Create adds a webhook. The caller picks the id, to which the target is sealed.
func (w Webhooks) Create(ctx context.Context, hook model.Webhook) (model.Webhook, error) {
	row, err := w.q.InsertWebhook(ctx, db.InsertWebhookParams{
		OrgID: w.org, ID: hook.ID, Name: hook.Name, Format: string(hook.Format), Events: eventNames(hook.Events),
		Enabled: hook.Enabled, SealedTarget: hook.SealedTarget,
	})
	return webhook(row), err
}

// Update saves all of a webhook that can change.
func (w Webhooks) Update(ctx context.Context, hook model.Webhook) error {
	return w.q.UpdateWebhook(ctx, db.UpdateWebhookParams{
		OrgID: w.org, ID: hook.ID, Name: hook.Name, Events: eventNames(hook.Events), Enabled: hook.Enabled, SealedTarget: hook.SealedTarget,
	})
}

// Delete deletes a webhook with its deliveries.
func (w Webhooks) Delete(ctx context.Context, id uuid.UUID) error {
	return w.q.DeleteWebhook(ctx, w.org, id)
}

// Get finds a webhook.
func (w Webhooks) Get(ctx context.Context, id uuid.UUID) (model.Webhook, error) {
	row, err := w.q.Webhook(ctx, w.org, id)
	return webhook(row), translate(err)
}

// List lists webhooks by id.
func (w Webhooks) List(ctx context.Context, after string, limit int) ([]model.Webhook, error) {
	rows, err := w.q.Webhooks(ctx, w.org, key(after), limit)
	return mapRows(rows, webhook), err
}

// Lease makes the caller a webhook's one sender for a while, unless it has one.
func (w Webhooks) Lease(ctx context.Context, id uuid.UUID, lease time.Duration) (leased bool, err error) {
	rows, err := w.q.OccupyWebhook(ctx, lease.Seconds(), w.org, id)
	return rows > 0, err
}

// Release ends a lease early.
func (w Webhooks) Release(ctx context.Context, id uuid.UUID) error {
	return affected(w.q.ReleaseWebhook(ctx, w.org, id))
}

func webhook(row db.Webhook) model.Webhook {
	return model.Webhook{
		ID: row.ID, Name: row.Name, Format: model.WebhookFormat(row.Format), Enabled: row.Enabled,
		Events:       mapRows(row.Events, func(name string) model.EventType { return model.EventType(name) }),
		SealedTarget: row.SealedTarget, CreatedAt: row.CreatedAt,
	}
}

func eventNames(types []model.EventType) []string {
	return mapRows(types, func(eventType model.EventType) string { return string(eventType) })
}
