package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// QueueDelivery adds a delivery that is due at once. Its id must sort by time of creation.
func (t Tenant) QueueDelivery(ctx context.Context, hook, id uuid.UUID, event model.Event) error {
	encoded, err := encode(&event)
	if err != nil {
		return err
	}
	return t.q.InsertDelivery(ctx, db.InsertDeliveryParams{OrgID: t.org, WebhookID: hook, ID: id, Event: encoded})
}

// DueDelivery returns the delivery that has been due longest, or model.ErrNotFound.
func (t Tenant) DueDelivery(ctx context.Context, hook uuid.UUID) (model.Delivery, error) {
	row, err := t.q.DueDelivery(ctx, t.org, hook)
	if err != nil {
		return model.Delivery{}, translate(err)
	}
	return delivery(row)
}

// UntilNextDelivery returns how long it is until a delivery is due, or atMost if that is less.
func (t Tenant) UntilNextDelivery(ctx context.Context, hook uuid.UUID, atMost time.Duration) (time.Duration, error) {
	seconds, err := t.q.SecondsToNextDelivery(ctx, atMost.Seconds(), t.org, hook)
	return max(0, time.Duration(seconds*float64(time.Second))), err
}

// RecordAttempt notes an attempt at a pending delivery, or returns model.ErrNotFound.
func (t Tenant) RecordAttempt(ctx context.Context, hook, id uuid.UUID, attempt model.Attempt) (model.Delivery, error) {
	status := model.DeliveryPending
	switch {
	case attempt.Error == "":
		status, attempt.RetryAfter = model.Delivered, 0
	case attempt.RetryAfter == 0:
		status = model.DeliveryFailed
	}
	row, err := t.q.RecordAttempt(ctx, db.RecordAttemptParams{
		OrgID: t.org, WebhookID: hook, ID: id, Status: string(status),
		HTTPStatus: attempt.HTTPStatus, Error: storable(attempt.Error), RetrySeconds: attempt.RetryAfter.Seconds(),
	})
	if err != nil {
		return model.Delivery{}, translate(err)
	}
	return delivery(row)
}

// AbandonDeliveries fails the pending deliveries of at least an age.
func (t Tenant) AbandonDeliveries(ctx context.Context, hook uuid.UUID, age time.Duration, why string) error {
	return t.q.AbandonDeliveries(ctx, db.AbandonDeliveriesParams{OrgID: t.org, WebhookID: hook, AgeSeconds: age.Seconds(), Error: why})
}

// PruneDeliveries deletes the finished deliveries that are over an age, or not among the newest keep.
func (t Tenant) PruneDeliveries(ctx context.Context, hook uuid.UUID, age time.Duration, keep int) error {
	return t.q.PruneDeliveries(ctx, db.PruneDeliveriesParams{OrgID: t.org, WebhookID: hook, AgeSeconds: age.Seconds(), Keep: keep})
}

// Deliveries lists a webhook's deliveries from before an id, newest first.
func (t Tenant) Deliveries(ctx context.Context, hook, before uuid.UUID, limit int) ([]model.Delivery, error) {
	rows, err := t.q.Deliveries(ctx, db.DeliveriesParams{OrgID: t.org, WebhookID: hook, Before: before, Size: limit})
	return decodeRows(rows, err, delivery)
}

func delivery(row db.WebhookDelivery) (model.Delivery, error) {
	found := model.Delivery{
		ID: row.ID, Status: model.DeliveryStatus(row.Status), Attempts: row.Attempts, HTTPStatus: row.HTTPStatus, Error: row.Error,
		CreatedAt: row.CreatedAt, LastAttemptAt: row.LastAttemptAt, NextAttemptAt: row.NextAttemptAt,
	}
	err := decode(row.Event, &found.Event)
	return found, err
}
