package control

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

const maxWebhooks = 16

// NewWebhook describes a webhook to create.
type NewWebhook struct {
	Name   string              `json:"name" example:"On-call channel"`
	URL    string              `json:"url" example:"https://hooks.example.com/toolgate" doc:"Kept as a secret"`
	Format model.WebhookFormat `json:"format,omitzero" doc:"standard, if left out, or slack"`
	Events []model.EventType   `json:"events,omitzero" doc:"Some of approval.requested, approval.decided and tool.changed; all if left out"`
}

// WebhookUpdate says what to change of a webhook. What is nil stays.
type WebhookUpdate struct {
	Name    *string           `json:"name,omitzero"`
	URL     *string           `json:"url,omitzero" doc:"Events that are waiting go to the new one"`
	Events  []model.EventType `json:"events,omitzero"`
	Enabled *bool             `json:"enabled,omitzero" doc:"False gives up the events that are waiting, and queues no more"`
}

// Webhook is a webhook as admins see it.
type Webhook struct {
	model.Webhook
	URL        string `json:"url" doc:"Only its origin"`
	Unreadable bool   `json:"unreadable,omitzero" doc:"It was stored under another secret key; give its URL again"`
	Secret     string `json:"secret,omitempty" doc:"Verifies its signatures. Shown only when it is made"`
}

// CreateWebhook adds a webhook.
func (s *Service) CreateWebhook(ctx context.Context, a Actor, in NewWebhook) (saved Webhook, err error) {
	hook := model.Webhook{ID: uuid.Must(uuid.NewV7()), Format: cmp.Or(in.Format, model.StandardFormat), Events: model.EventTypes(), Enabled: true}
	update := WebhookUpdate{Name: &in.Name, URL: &in.URL, Events: in.Events}
	if err := s.checkWebhook(ctx, a, &update); err != nil {
		return saved, err
	}
	if hook.Format != model.StandardFormat && hook.Format != model.SlackFormat {
		return saved, invalid("format", "must be standard or slack")
	}
	err = s.change(ctx, a, model.Admin, func(t store.Tenant) (change model.Change, err error) {
		others, err := t.Webhooks().List(ctx, "", maxWebhooks)
		if err != nil {
			return change, err
		}
		if len(others) == maxWebhooks {
			return change, refuse(CodeConflict, "An organisation can have %d webhooks. Delete one first.", maxWebhooks)
		}
		if saved, err = s.applyToWebhook(hook, webhook.Target{}, update); err == nil {
			saved.Webhook, err = t.Webhooks().Create(ctx, saved.Webhook)
		}
		return saved.change("webhook.created"), err
	})
	return saved, err
}

// UpdateWebhook changes a webhook.
func (s *Service) UpdateWebhook(ctx context.Context, a Actor, id string, update WebhookUpdate) (Webhook, error) {
	if err := s.checkWebhook(ctx, a, &update); err != nil {
		return Webhook{}, err
	}
	return s.editWebhook(ctx, a, id, "webhook.updated", func(hook model.Webhook, target webhook.Target) (Webhook, error) {
		return s.applyToWebhook(hook, target, update)
	})
}

// RotateWebhookSecret gives a webhook a new signing secret.
func (s *Service) RotateWebhookSecret(ctx context.Context, a Actor, id string) (Webhook, error) {
	return s.editWebhook(ctx, a, id, "webhook.secret_rotated", func(hook model.Webhook, target webhook.Target) (Webhook, error) {
		switch {
		case hook.Format == model.SlackFormat:
			return Webhook{}, refuse(CodeConflict, "A Slack webhook's only secret is its URL. Make a new one in Slack, and give it here.")
		case target.URL == "":
			return Webhook{}, refuse(CodeConflict, unreadableWebhook)
		}
		target.Rotate(time.Now())
		rotated, err := s.applyToWebhook(hook, target, WebhookUpdate{})
		rotated.Secret = target.Secret
		return rotated, err
	})
}

func (s *Service) editWebhook(ctx context.Context, a Actor, id, action string, edit func(model.Webhook, webhook.Target) (Webhook, error)) (saved Webhook, err error) {
	err = s.change(ctx, a, model.Admin, func(t store.Tenant) (change model.Change, err error) {
		hook, err := t.Webhooks().Get(ctx, parseID(id))
		if err != nil {
			return change, missing(err, "webhook")
		}
		if saved, err = edit(hook, s.webhookTarget(hook)); err != nil {
			return change, err
		}
		if err = t.Webhooks().Update(ctx, saved.Webhook); err == nil && !saved.Enabled {
			err = t.Deliveries().Abandon(ctx, hook.ID, 0, webhookOff)
		}
		return saved.change(action), err
	})
	return saved, err
}

// checkWebhook also tidies the update. It may ask DNS, so it runs with no transaction open.
func (s *Service) checkWebhook(ctx context.Context, a Actor, update *WebhookUpdate) error {
	if err := a.Require(model.Admin); err != nil {
		return err
	}
	if update.Name != nil {
		update.Name = new(strings.TrimSpace(*update.Name))
		if err := checkLabel("name", *update.Name); err != nil {
			return err
		}
	}
	unknown := func(event model.EventType) bool { return !slices.Contains(model.EventTypes(), event) }
	if update.Events != nil && len(update.Events) == 0 || slices.ContainsFunc(update.Events, unknown) {
		return invalid("events", "must be one or more of %s", joinEvents(model.EventTypes()))
	}
	if update.URL == nil {
		return nil
	}
	url, err := webhook.ParseURL(*update.URL)
	if err != nil {
		return invalid("url", "%v", err)
	}
	if !printable(url) {
		return invalid("url", "must hold only printable characters")
	}
	if err := s.guard.CheckURL(ctx, url); err != nil {
		return refuseField(CodeAddressNotAllowed, "url", err.Error())
	}
	update.URL = &url
	return nil
}

// applyToWebhook makes a signing secret if the webhook needs one and has none that opens.
func (s *Service) applyToWebhook(hook model.Webhook, target webhook.Target, update WebhookUpdate) (next Webhook, err error) {
	hook.Name, hook.Enabled = *cmp.Or(update.Name, &hook.Name), *cmp.Or(update.Enabled, &hook.Enabled)
	if update.Events != nil {
		hook.Events = slices.DeleteFunc(model.EventTypes(), func(event model.EventType) bool { return !slices.Contains(update.Events, event) })
	}
	if target.URL = *cmp.Or(update.URL, &target.URL); target.URL == "" {
		return Webhook{Webhook: hook, Unreadable: true}, nil
	}
	if hook.Format == model.StandardFormat && target.Secret == "" {
		target.Rotate(time.Now())
		next.Secret = target.Secret
	}
	hook.SealedTarget, err = target.Seal(s.webhookSealer, hook.ID)
	next.Webhook, next.URL = hook, target.MaskedURL()
	return next, err
}

// DeleteWebhook deletes a webhook with its deliveries, sent or not.
func (s *Service) DeleteWebhook(ctx context.Context, a Actor, id string) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		hook, err := t.Webhooks().Get(ctx, parseID(id))
		if err != nil {
			return model.Change{}, missing(err, "webhook")
		}
		return s.presentWebhook(hook).change("webhook.deleted"), t.Webhooks().Delete(ctx, hook.ID)
	})
}

// Webhooks lists webhooks, oldest first.
func (s *Service) Webhooks(ctx context.Context, a Actor, page PageRequest) (Page[Webhook], error) {
	hooks, err := list(ctx, s, a, model.Admin, page, func(hook model.Webhook) string { return hook.ID.String() },
		func(t store.Tenant, after string, limit int) ([]model.Webhook, error) {
			return t.Webhooks().List(ctx, after, limit)
		})
	return mapPage(hooks, s.presentWebhook), err
}

// Webhook finds a webhook.
func (s *Service) Webhook(ctx context.Context, a Actor, id string) (Webhook, error) {
	hook, err := read(ctx, s, a, model.Admin, func(t store.Tenant) (model.Webhook, error) { return t.Webhooks().Get(ctx, parseID(id)) })
	return s.presentWebhook(hook), missing(err, "webhook")
}

// webhookTarget is empty if it does not open, so that the webhook can still be seen and repaired.
func (s *Service) webhookTarget(hook model.Webhook) webhook.Target {
	target, _ := webhook.OpenTarget(s.webhookSealer, hook.ID, hook.SealedTarget)
	return target
}

func (s *Service) presentWebhook(hook model.Webhook) Webhook {
	target := s.webhookTarget(hook)
	return Webhook{Webhook: hook, URL: target.MaskedURL(), Unreadable: target.URL == ""}
}

func (w Webhook) change(action string) model.Change {
	return model.Change{Action: action, Target: w.Name, Detail: map[string]string{
		"id": w.ID.String(), "url": w.URL, "format": string(w.Format), "events": joinEvents(w.Events), "enabled": strconv.FormatBool(w.Enabled),
	}}
}

func joinEvents(events []model.EventType) string {
	names := make([]string, len(events))
	for i, event := range events {
		names[i] = string(event)
	}
	return strings.Join(names, ", ")
}
