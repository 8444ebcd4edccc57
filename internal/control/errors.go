package control

import (
	"errors"
	"fmt"
	"time"

	"github.com/toolgate/toolgate/internal/model"
)

// Code names a kind of refusal. Codes are part of the API and never change.
type Code string

// The kinds of refusal.
const (
	CodeUnauthenticated    Code = "unauthenticated"
	CodeInvalidCredentials Code = "invalid_credentials" //nolint:gosec // a code, not a credential
	CodeTooManyAttempts    Code = "too_many_attempts"
	CodeQuotaExceeded      Code = "quota_exceeded"
	CodeForbidden          Code = "forbidden"
	CodeLoginRequired      Code = "login_required"
	CodeSignupClosed       Code = "signup_closed"
	CodeNotFound           Code = "not_found"
	CodeInvalidInvitation  Code = "invalid_invitation"
	CodeAlreadyExists      Code = "already_exists"
	CodeLastOwner          Code = "last_owner"
	CodeConflict           Code = "conflict"
	CodeStaleVersion       Code = "stale_version"
	CodeInvalid            Code = "invalid"
	CodeInvalidPolicy      Code = "invalid_policy"
	CodeAddressNotAllowed  Code = "address_not_allowed"
	CodeOAuthFailed        Code = "oauth_failed"
	CodePasswordsOff       Code = "passwords_off"
	CodeUnavailable        Code = "unavailable"
)

// Error is a refusal. Nothing was changed, and its text is safe to show.
type Error struct {
	Code       Code
	Message    string
	Fields     []FieldError
	RetryAfter time.Duration // zero unless waiting will help
}

// FieldError places a refusal in the input.
type FieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
	Line    int    `json:"line,omitzero" doc:"In a policy, counted from 1"`
	Column  int    `json:"column,omitzero"`
}

func (e *Error) Error() string {
	return e.Message
}

func refuse(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func refuseField(code Code, field, message string) error {
	return &Error{Code: code, Message: field + ": " + message, Fields: []FieldError{{Field: field, Message: message}}}
}

func invalid(field, format string, args ...any) error {
	return refuseField(CodeInvalid, field, fmt.Sprintf(format, args...))
}

// missing words the store's model.ErrNotFound, and passes any other error on.
func missing(err error, what string) error {
	return replace(err, model.ErrNotFound, notFound(what))
}

func notFound(what string) error {
	return refuse(CodeNotFound, "There is no such %s.", what)
}

// taken words the store's model.ErrExists, and passes any other error on.
func taken(err error, field, message string) error {
	return replace(err, model.ErrExists, refuseField(CodeAlreadyExists, field, message))
}

func replace(err, target, replacement error) error {
	if errors.Is(err, target) {
		return replacement
	}
	return err
}
