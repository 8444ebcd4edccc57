package model

import (
	"time"

	"github.com/google/uuid"
)

// WebhookFormat is the shape of a webhook's requests.
type WebhookFormat string

// The formats of a webhook.
const (
	StandardFormat WebhookFormat = "standard"
	SlackFormat    WebhookFormat = "slack"
)

// Webhook is a receiver of an organisation's events.
type Webhook struct {
	ID           uuid.UUID     `json:"id"`
	Name         string        `json:"name"`
	Format       WebhookFormat `json:"format" enum:"standard,slack"`
	Events       []EventType   `json:"events"`
	Enabled      bool          `json:"enabled"`
	SealedTarget []byte        `json:"-"`
	CreatedAt    time.Time     `json:"created_at"`
}

// DeliveryStatus says how far a delivery has come.
type DeliveryStatus string

// The states of a delivery.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// Delivery is one event on its way to one webhook.
type Delivery struct {
	ID            uuid.UUID      `json:"id" doc:"The webhook-id header of every attempt"`
	Event         Event          `json:"event"`
	Status        DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts      int            `json:"attempts"`
	HTTPStatus    int            `json:"http_status,omitzero" doc:"Of the last attempt, if the receiver answered"`
	Error         string         `json:"error,omitempty" doc:"Why the last attempt failed"`
	CreatedAt     time.Time      `json:"created_at"`
	LastAttemptAt *time.Time     `json:"last_attempt_at,omitzero"`
	NextAttemptAt *time.Time     `json:"next_attempt_at,omitzero"`
}

// Attempt is how one try at a delivery went.
type Attempt struct {
	HTTPStatus int
	Error      string        // empty if it was delivered
	RetryAfter time.Duration // zero for no retry
}
