package web

import (
	"cmp"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) webhookRoutes() {
	const webhookPath = orgPath + "/webhooks/{id}"
	s.get(model.Admin, orgPath+"/webhooks", (*visit).webhooksPage)
	s.post(model.Admin, orgPath+"/webhooks", (*visit).createWebhook)
	s.get(model.Admin, webhookPath, (*visit).webhookPage)
	s.post(model.Admin, webhookPath, (*visit).updateWebhook)
	s.post(model.Admin, webhookPath+"/test", (*visit).testWebhook)
	s.post(model.Admin, webhookPath+"/rotate", (*visit).rotateWebhookSecret)
	s.post(model.Admin, webhookPath+"/delete", (*visit).deleteWebhook)
}

func converted[To, From ~string](values []From) []To {
	result := make([]To, len(values))
	for i, value := range values {
		result[i] = To(value)
	}
	return result
}

func (v *visit) webhooksPage() error {
	hooks, err := v.Control.Webhooks(v.ctx, v.actor, v.page())
	if err != nil {
		return err
	}
	return v.show("Webhooks", "Webhooks", webhooksView(v, hooks))
}

func (v *visit) createWebhook() error {
	return v.showSigningSecret(v.Control.CreateWebhook(v.ctx, v.actor, control.NewWebhook{
		Name: v.text("name"), URL: v.text("url"), Format: model.WebhookFormat(v.text("format")), Events: converted[model.EventType](v.list("events")),
	}))
}

func (v *visit) showSigningSecret(hook control.Webhook, err error) error {
	page := v.at("webhooks", hook.ID.String())
	if err != nil || hook.Secret == "" {
		return v.done(err, page, "Saved. Send a test to see that it arrives.")
	}
	return v.popUp(secretDialog("The signing secret of "+hook.Name, "Any Standard Webhooks library verifies a request with it.", hook.Secret, page))
}

func (v *visit) webhookPage() error {
	hook, hookErr := v.Control.Webhook(v.ctx, v.actor, v.r.PathValue("id"))
	deliveries, err := v.Control.Deliveries(v.ctx, v.actor, v.r.PathValue("id"), v.page())
	if err := cmp.Or(hookErr, err); err != nil {
		return err
	}
	return v.show(hook.Name, "Webhooks", webhookView(v, hook, deliveries))
}

func (v *visit) updateWebhook() error {
	update := control.WebhookUpdate{Name: new(v.text("name")), Events: converted[model.EventType](v.list("events")), Enabled: new(v.raw("enabled") != "")}
	if address := v.text("url"); address != "" {
		update.URL = &address
	}
	return v.showSigningSecret(v.Control.UpdateWebhook(v.ctx, v.actor, v.r.PathValue("id"), update))
}

func (v *visit) testWebhook() error {
	delivery, err := v.Control.TestWebhook(v.ctx, v.actor, v.r.PathValue("id"))
	notice := "" // a failure stands at the top of the log, with its cause
	if delivery.Status == model.Delivered {
		notice = "The test event was delivered."
	}
	return v.done(err, v.at("webhooks", v.r.PathValue("id")), notice)
}

func (v *visit) rotateWebhookSecret() error {
	return v.showSigningSecret(v.Control.RotateWebhookSecret(v.ctx, v.actor, v.r.PathValue("id")))
}

func (v *visit) deleteWebhook() error {
	return v.done(v.Control.DeleteWebhook(v.ctx, v.actor, v.r.PathValue("id")), v.at("webhooks"), "The webhook is deleted.")
}
