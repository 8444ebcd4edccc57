package control

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	// webhookJob has a webhook as its subject, so a receiver takes one sender however many events wait for it.
	webhookJob store.JobKind = "webhook"

	maxToolsInEvent = 50
)

// queueEvent has an event sent to the webhooks that want it, if and only if t commits.
// It locks their jobs until then, so it belongs after the transaction's other locks.
func queueEvent(ctx context.Context, t store.Tenant, event model.Event) error {
	hooks, err := t.Webhooks().Subscribers(ctx, event.Type)
	if err != nil {
		return err
	}
	for _, hook := range hooks {
		if err := t.Deliveries().Queue(ctx, hook, uuid.Must(uuid.NewV7()), event); err != nil {
			return err
		}
		if err := t.Jobs().Schedule(ctx, webhookJob, hook, 0); err != nil {
			return err
		}
	}
	return nil
}

// announce tells webhooks of the tools that need an admin now.
func (n news) announce(ctx context.Context, t store.Tenant, server model.Server) error {
	if len(n.unaccepted) == 0 {
		return nil
	}
	return queueEvent(ctx, t, model.Event{Type: model.EventToolChanged, Tools: &model.ToolsEvent{
		Server: server.Slug, Tools: n.unaccepted[:min(len(n.unaccepted), maxToolsInEvent)], Count: len(n.unaccepted),
	}})
}
