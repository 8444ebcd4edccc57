package server

import (
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
)

// Code is an OAuth error code.
type Code string

// The codes of RFC 6749, 7591 and 8707 that are used here.
const (
	InvalidRequest          Code = "invalid_request"
	InvalidClient           Code = "invalid_client"
	InvalidGrant            Code = "invalid_grant"
	InvalidTarget           Code = "invalid_target"
	InvalidRedirectURI      Code = "invalid_redirect_uri"
	InvalidClientMetadata   Code = "invalid_client_metadata"
	UnsupportedGrantType    Code = "unsupported_grant_type"
	UnsupportedResponseType Code = "unsupported_response_type"
	AccessDenied            Code = "access_denied"
	ServerError             Code = "server_error"
)

// The codes for a request that reaches no endpoint, for which OAuth has none.
const (
	NotFound         Code = "not_found"
	MethodNotAllowed Code = "method_not_allowed"
)

// Error is a refusal of a client's request, safe to show.
type Error struct {
	Code        Code   `json:"error"`
	Description string `json:"error_description"`
}

func (e *Error) Error() string { return e.Description }

// Refuse returns an [*Error].
func Refuse(code Code, description string) error {
	return &Error{Code: code, Description: description}
}

// WriteError answers with an [Error].
func WriteError(w http.ResponseWriter, status int, code Code, description string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, Error{Code: code, Description: description}) // fails only if the client has gone
}

// checkSingle refuses a repeated parameter, which two readers could take differently.
func checkSingle(params url.Values, names ...string) error {
	for _, name := range names {
		if len(params[name]) > 1 {
			return Refuse(InvalidRequest, name+" must be given once")
		}
	}
	return nil
}
