package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// CreateWebhook adds a webhook. The caller picks the id, to which the target is sealed.
func (t Tenant) CreateWebhook(ctx context.Context, hook model.Webhook) (model.Webhook, error) {
	row, err := t.q.InsertWebhook(ctx, db.InsertWebhookParams{
		OrgID: t.org, ID: hook.ID, Name: hook.Name, Format: string(hook.Format), Events: eventNames(hook.Events),
		Enabled: hook.Enabled, SealedTarget: hook.SealedTarget,
	})
	return webhook(row), err
}

// UpdateWebhook saves all of a webhook that can change.
func (t Tenant) UpdateWebhook(ctx context.Context, hook model.Webhook) error {
	return t.q.UpdateWebhook(ctx, db.UpdateWebhookParams{
		OrgID: t.org, ID: hook.ID, Name: hook.Name, Events: eventNames(hook.Events), Enabled: hook.Enabled, SealedTarget: hook.SealedTarget,
	})
}

// DeleteWebhook deletes a webhook with its deliveries.
func (t Tenant) DeleteWebhook(ctx context.Context, id uuid.UUID) error {
	return t.q.DeleteWebhook(ctx, t.org, id)
}

// Webhook finds a webhook.
func (t Tenant) Webhook(ctx context.Context, id uuid.UUID) (model.Webhook, error) {
	row, err := t.q.Webhook(ctx, t.org, id)
	return webhook(row), translate(err)
}

// Webhooks lists webhooks by id.
func (t Tenant) Webhooks(ctx context.Context, after string, limit int) ([]model.Webhook, error) {
	rows, err := t.q.Webhooks(ctx, t.org, key(after), limit)
	return mapRows(rows, webhook), err
}

// Subscribers returns the webhooks that want a type of event. None can be deleted until the transaction ends.
func (t Tenant) Subscribers(ctx context.Context, eventType model.EventType) ([]uuid.UUID, error) {
	return t.q.Subscribers(ctx, t.org, string(eventType))
}

// OccupyWebhook makes the caller a webhook's one sender for a while, unless it has one.
func (t Tenant) OccupyWebhook(ctx context.Context, id uuid.UUID, lease time.Duration) (occupied bool, err error) {
	rows, err := t.q.OccupyWebhook(ctx, lease.Seconds(), t.org, id)
	return rows > 0, err
}

// ReleaseWebhook ends OccupyWebhook early.
func (t Tenant) ReleaseWebhook(ctx context.Context, id uuid.UUID) error {
	return affected(t.q.ReleaseWebhook(ctx, t.org, id))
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

// Slug returns the organisation's slug.
func (t Tenant) Slug(ctx context.Context) (string, error) {
	org, err := t.q.OrgVersion(ctx, t.org)
	return org.Slug, translate(err)
}
