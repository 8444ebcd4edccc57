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

func accountRoutes(s *server, service *accounts.Service) {
	const tag = "Account"

	handle(s, route{
		id: "sign-up", method: http.MethodPost, path: "/signup", role: anyone, status: http.StatusCreated,
		tag: tag, summary: "Sign up",
		about: "Creates an account and an organisation that it owns. Unless the operator has opened sign-up, only the first account can.",
	}, func(ctx context.Context, _ caller, in *body[signUp]) (*body[accounts.Welcome], error) {
		return reply(service.SignUp(ctx, in.Body.Email, in.Body.Password, in.Body.Organization))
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
}
