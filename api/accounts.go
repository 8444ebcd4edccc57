package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/accounts"
)

type signUp struct {
	Email        string `json:"email" example:"owner@example.com"`
	Password     string `json:"password" doc:"At least 8 characters"`
	Organization string `json:"organization" example:"Acme" doc:"Its name, from which its slug is derived"`
}

type logIn struct {
	Email    string `json:"email" example:"owner@example.com"`
	Password string `json:"password"`
}

type passwordChange struct {
	CurrentPassword string `json:"current_password"`
	NewPassword     string `json:"new_password" doc:"At least 8 characters"`
}

type accountUpdate struct {
	ApprovalMail bool `json:"approval_mail" doc:"Whether to be mailed when a call waits for your approval"`
}

type forgottenPassword struct {
	Email string `json:"email" example:"owner@example.com"`
}

type passwordReset struct {
	Token       string `json:"token" doc:"The end of the link in the mail"`
	NewPassword string `json:"new_password" doc:"At least 8 characters"`
}

type verification struct {
	Token string `json:"token" doc:"The end of the link in the mail"`
}

func accountRoutes(s *server, service *accounts.Service) {
	const tag = "Account"

	handle(s, route{
		id: "sign-up", method: http.MethodPost, path: "/signup", role: anyone, status: http.StatusCreated,
		tag: tag, summary: "Sign up",
		about: "Creates an account and an organisation that it owns. Unless the operator has opened sign-up, only the first account can.",
	}, func(ctx context.Context, c caller, in *body[signUp]) (*body[accounts.Welcome], error) {
		return reply(service.SignUp(ctx, in.Body.Email, in.Body.Password, in.Body.Organization, c.address))
	})

	handle(s, route{
		id: "log-in", method: http.MethodPost, path: "/login", role: anyone,
		tag: tag, summary: "Log in", about: "Wrong passwords are throttled by account and by client address.",
	}, func(ctx context.Context, c caller, in *body[logIn]) (*body[accounts.Login], error) {
		return reply(service.LogIn(ctx, in.Body.Email, in.Body.Password, c.address))
	})

	handle(s, route{
		id: "log-out", method: http.MethodPost, path: "/logout", role: anyAccount, loginOnly: true,
		tag: tag, summary: "Log out", about: "Ends this login and no other.",
	}, func(ctx context.Context, c caller, _ *nothing) (*nothing, error) {
		return done(service.LogOut(ctx, c.Principal))
	})

	handle(s, route{
		id: "get-account", method: http.MethodGet, path: "/me", role: anyAccount,
		tag: tag, summary: "Get the caller's account",
	}, func(ctx context.Context, c caller, _ *nothing) (*body[accounts.Account], error) {
		return reply(service.Get(ctx, c.Principal))
	})

	handle(s, route{
		id: "change-password", method: http.MethodPost, path: "/me/password", role: anyAccount, loginOnly: true,
		tag: tag, summary: "Change the password", about: "Ends every login of the account and returns a new one. API tokens go on working.",
	}, func(ctx context.Context, c caller, in *body[passwordChange]) (*body[accounts.Login], error) {
		return reply(service.ChangePassword(ctx, c.Principal, in.Body.CurrentPassword, in.Body.NewPassword, c.address))
	})

	handle(s, route{
		id: "update-account", method: http.MethodPatch, path: "/me", role: anyAccount, loginOnly: true,
		tag: tag, summary: "Switch mail about approvals on or off",
	}, func(ctx context.Context, c caller, in *body[accountUpdate]) (*body[accounts.Account], error) {
		return reply(service.SetApprovalMail(ctx, c.Principal, in.Body.ApprovalMail))
	})

	handle(s, route{
		id: "request-verification", method: http.MethodPost, path: "/me/verification", role: anyAccount, loginOnly: true, status: http.StatusAccepted,
		tag: tag, summary: "Have a link mailed that verifies the address",
	}, func(ctx context.Context, c caller, _ *nothing) (*nothing, error) {
		return done(service.RequestVerification(ctx, c.Principal, c.address))
	})

	handle(s, route{
		id: "verify-address", method: http.MethodPost, path: "/me/verify", role: anyAccount, loginOnly: true,
		tag: tag, summary: "Verify the address", about: "The link must have been mailed to the caller's own account. It works once, for a day.",
	}, func(ctx context.Context, c caller, in *body[verification]) (*body[accounts.Account], error) {
		return reply(service.Verify(ctx, c.Principal, in.Body.Token))
	})

	handle(s, route{
		id: "forgot-password", method: http.MethodPost, path: "/password/forgot", role: anyone, status: http.StatusAccepted,
		tag: tag, summary: "Have a link mailed that resets a password", about: "The reply is the same whether or not the address has an account.",
	}, func(ctx context.Context, c caller, in *body[forgottenPassword]) (*nothing, error) {
		return done(service.RequestReset(ctx, in.Body.Email, c.address))
	})

	handle(s, route{
		id: "reset-password", method: http.MethodPost, path: "/password/reset", role: anyone,
		tag: tag, summary: "Reset a password",
		about: "The link works once, for an hour. It ends every login of the account, returns a new one, and verifies the address. " +
			"If that was not verified before, the account's API tokens, personal keys, connections and own credentials for servers end too.",
	}, func(ctx context.Context, _ caller, in *body[passwordReset]) (*body[accounts.Login], error) {
		return reply(service.FinishReset(ctx, in.Body.Token, in.Body.NewPassword))
	})
}
