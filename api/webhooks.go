package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/webhooks"
	"github.com/toolgate/toolgate/internal/model"
)

type updateWebhook struct {
	ID   string `path:"id"`
	Body webhooks.WebhookUpdate
}

type listDeliveries struct {
	ID string `path:"id"`
	Paging
}

func webhookRoutes(s *server, service *webhooks.Service) {
	const (
		tag         = "Webhooks"
		webhookPath = orgPath + "/webhooks/{id}"
	)

	handleList(s, route{
		id: "list-webhooks", method: http.MethodGet, path: orgPath + "/webhooks", role: model.Admin,
		tag: tag, summary: "List webhooks",
	}, service.List)

	handle(s, route{
		id: "create-webhook", method: http.MethodPost, path: orgPath + "/webhooks", role: model.Admin, status: http.StatusCreated,
		tag: tag, summary: "Create a webhook", about: "In the standard format, the reply has its signing secret, this once.",
	}, func(ctx context.Context, c caller, in *body[webhooks.NewWebhook]) (*body[webhooks.Webhook], error) {
		return reply(service.Create(ctx, c.Actor, in.Body))
	})

	handle(s, route{
		id: "get-webhook", method: http.MethodGet, path: webhookPath, role: model.Admin,
		tag: tag, summary: "Get a webhook",
	}, func(ctx context.Context, c caller, in *byID) (*body[webhooks.Webhook], error) {
		return reply(service.Get(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "update-webhook", method: http.MethodPatch, path: webhookPath, role: model.Admin,
		tag: tag, summary: "Change a webhook, or switch it off",
	}, func(ctx context.Context, c caller, in *updateWebhook) (*body[webhooks.Webhook], error) {
		return reply(service.Update(ctx, c.Actor, in.ID, in.Body))
	})

	handle(s, route{
		id: "delete-webhook", method: http.MethodDelete, path: webhookPath, role: model.Admin,
		tag: tag, summary: "Delete a webhook", about: "Its delivery log and the events that are waiting go with it.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(service.Delete(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "rotate-webhook-secret", method: http.MethodPost, path: webhookPath + "/rotate", role: model.Admin,
		tag: tag, summary: "Replace a webhook's signing secret", about: "For 24 hours, requests carry a signature by the old one too.",
	}, func(ctx context.Context, c caller, in *byID) (*body[webhooks.Webhook], error) {
		return reply(service.RotateSecret(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "test-webhook", method: http.MethodPost, path: webhookPath + "/test", role: model.Admin,
		tag: tag, summary: "Send a test event", about: "Waits up to 10 seconds for the receiver, and says how it went. It is not retried.",
	}, func(ctx context.Context, c caller, in *byID) (*body[model.Delivery], error) {
		return reply(service.Test(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "list-deliveries", method: http.MethodGet, path: webhookPath + "/deliveries", role: model.Admin,
		tag: tag, summary: "List a webhook's deliveries", about: "Newest first.",
	}, func(ctx context.Context, c caller, in *listDeliveries) (*body[control.Page[model.Delivery]], error) {
		return reply(service.Deliveries(ctx, c.Actor, in.ID, control.PageRequest(in.Paging)))
	})
}
