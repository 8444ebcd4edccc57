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
	CodeOverQuota          Code = "over_quota"
	CodeForbidden          Code = "forbidden"
	CodeLoginRequired      Code = "login_required"
	CodeSignupClosed       Code = "signup_closed"
	CodeNotFound           Code = "not_found"
	CodeInvalidInvitation  Code = "invalid_invitation"
	CodeInvalidLink        Code = "invalid_link"
	CodeAlreadyExists      Code = "already_exists"
	CodeLastOwner          Code = "last_owner"
	CodeConflict           Code = "conflict"
	CodeStaleVersion       Code = "stale_version"
	CodeInvalid            Code = "invalid"
	CodeInvalidPolicy      Code = "invalid_policy"
	CodeAddressNotAllowed  Code = "address_not_allowed"
	CodeOAuthFailed        Code = "oauth_failed"
	CodePasswordsOff       Code = "passwords_off"
	CodeMailOff            Code = "mail_off"
	CodeUnavailable        Code = "unavailable"
	CodeInternal           Code = "internal"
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

// Fault words an error that is no refusal. Its own text is only for the log.
func Fault(err error) *Error {
	if errors.Is(err, model.ErrUnavailable) {
		return &Error{Code: CodeUnavailable, Message: "Toolgate cannot use its database just now. Try again shortly.", RetryAfter: 5 * time.Second}
	}
	return &Error{Code: CodeInternal, Message: "Toolgate could not complete the request. The cause is in its log."}
}

// Refuse returns a refusal.
func Refuse(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// RefuseField returns a refusal of one field of the input.
func RefuseField(code Code, field, message string) error {
	return &Error{Code: code, Message: field + ": " + message, Fields: []FieldError{{Field: field, Message: message}}}
}

// Invalid refuses a field for its value.
func Invalid(field, format string, args ...any) error {
	return RefuseField(CodeInvalid, field, fmt.Sprintf(format, args...))
}

// Missing words the store's model.ErrNotFound, and passes any other error on.
func Missing(err error, what string) error {
	return Replace(err, model.ErrNotFound, NotFound(what))
}

// NotFound refuses a request for something that does not exist.
func NotFound(what string) error {
	return Refuse(CodeNotFound, "There is no such %s.", what)
}

// Taken words the store's model.ErrExists, and passes any other error on.
func Taken(err error, field, message string) error {
	return Replace(err, model.ErrExists, RefuseField(CodeAlreadyExists, field, message))
}

// Replace returns replacement if err is target, and otherwise err.
func Replace(err, target, replacement error) error {
	if errors.Is(err, target) {
		return replacement
	}
	return err
}

// IgnoreNotFound passes on any error but the store's model.ErrNotFound.
func IgnoreNotFound(err error) error {
	return Replace(err, model.ErrNotFound, nil)
}
