// Package scimhttp serves SCIM 2.0 (RFC 7643 and RFC 7644). It translates between HTTP and the use cases in internal/control/scim.
//
// The SCIM library parses filters and paths, and serves discovery. Users and groups do not pass through its
// server, which refuses a whole PATCH for one attribute that it does not know, and so could lose a deactivation.
package scimhttp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	scimerrors "github.com/elimity-com/scim/errors"
	"github.com/go-chi/chi/v5"
	"github.com/go-json-experiment/json"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/scim"
)

const (
	mediaType = "application/scim+json"
	// maxBodyBytes has room for a PUT of a group with 40,000 members.
	maxBodyBytes   = 4 << 20
	requestTimeout = 30 * time.Second
)

type server struct {
	auth *control.Authenticator
	scim *scim.Service
	log  *slog.Logger
}

// request is one whose token has been checked.
type request struct {
	w     http.ResponseWriter
	http  *http.Request
	ctx   context.Context
	actor control.Actor
	base  string // the organisation's SCIM URL
}

// New returns the handler for every path under /scim.
func New(auth *control.Authenticator, service *scim.Service, log *slog.Logger) http.Handler {
	s := server{auth: auth, scim: service, log: log}
	router := chi.NewRouter()
	router.NotFound(refuseAll(http.StatusNotFound, "There is no such endpoint. The base URL ends in "+scim.BasePath+" and the organisation's slug."))
	router.MethodNotAllowed(refuseAll(http.StatusMethodNotAllowed, "This endpoint does not take that method."))
	router.Route(scim.BasePath+"{org}", func(org chi.Router) {
		org.Get("/Users", s.serve(s.listUsers))
		org.Post("/Users", s.serve(s.createUser))
		org.Get("/Users/{id}", s.serve(s.getUser))
		org.Put("/Users/{id}", s.serve(s.replaceUser))
		org.Patch("/Users/{id}", s.serve(s.patchUser))
		org.Delete("/Users/{id}", s.serve(s.deleteUser))
		org.Get("/Groups", s.serve(s.listGroups))
		org.Post("/Groups", s.serve(s.createGroup))
		org.Get("/Groups/{id}", s.serve(s.getGroup))
		org.Put("/Groups/{id}", s.serve(s.replaceGroup))
		org.Patch("/Groups/{id}", s.serve(s.patchGroup))
		org.Delete("/Groups/{id}", s.serve(s.deleteGroup))
		for _, path := range []string{"/ServiceProviderConfig", "/ResourceTypes", "/ResourceTypes/{id}", "/Schemas", "/Schemas/{id}"} {
			org.Get(path, s.serve(discover))
		}
	})
	return router
}

func refuseAll(status int, detail string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		write(w, status, scimerrors.ScimError{Status: status, Detail: detail})
	}
}

// serve checks the token before it reads the request.
func (s server) serve(handle func(request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, incoming *http.Request) {
		ctx, cancel := context.WithTimeout(incoming.Context(), requestTimeout)
		defer cancel()
		actor, err := s.auth.EnterSCIM(ctx, control.BearerToken(incoming.Header.Get("Authorization")), incoming.PathValue("org"))
		if err == nil {
			err = handle(request{w: w, http: incoming, ctx: ctx, actor: actor, base: s.scim.URL(actor)})
		}
		if err == nil {
			return
		}
		refusal := s.refusalFor(ctx, err)
		if refusal.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Bearer realm="toolgate"`)
		}
		write(w, refusal.Status, refusal)
	}
}

var errorOfCode = map[control.Code]scimerrors.ScimError{
	control.CodeUnauthenticated: {Status: http.StatusUnauthorized},
	control.CodeForbidden:       {Status: http.StatusForbidden},
	control.CodeNotFound:        {Status: http.StatusNotFound},
	control.CodeAlreadyExists:   {Status: http.StatusConflict, ScimType: scimerrors.ScimTypeUniqueness},
	control.CodeLastOwner:       {Status: http.StatusConflict},
	control.CodeOverQuota:       {Status: http.StatusForbidden}, // a provider takes 409 to mean that the user exists
	control.CodeInvalid:         {Status: http.StatusBadRequest, ScimType: scimerrors.ScimTypeInvalidValue},
	control.CodeUnavailable:     {Status: http.StatusServiceUnavailable},
}

// refusalFor is the one way from an error to a reply. The text of a fault goes only to the log.
func (s server) refusalFor(ctx context.Context, err error) scimerrors.ScimError {
	if refusal, ok := errors.AsType[scimerrors.ScimError](err); ok {
		return refusal
	}
	refusal, ok := errors.AsType[*control.Error](err)
	if !ok {
		s.log.ErrorContext(ctx, "SCIM request failed", "error", err)
		refusal = control.Fault(err)
	}
	kind := errorOfCode[refusal.Code]
	return scimerrors.ScimError{Status: cmp.Or(kind.Status, http.StatusInternalServerError), ScimType: kind.ScimType, Detail: refusal.Message}
}

func badRequest(kind scimerrors.ScimType, detail string) error {
	return scimerrors.ScimError{Status: http.StatusBadRequest, ScimType: kind, Detail: detail}
}

// read decodes the body.
func (r request) read(into any) error {
	body, err := io.ReadAll(http.MaxBytesReader(r.w, r.http.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return scimerrors.ScimError{Status: http.StatusRequestEntityTooLarge, Detail: "A request may have at most 4 MiB."}
	}
	if err != nil || decode(body, into) != nil {
		return badRequest(scimerrors.ScimTypeInvalidSyntax, "The body must be a JSON object, in the form that RFC 7644 gives this request.")
	}
	return nil
}

// decode ignores the case of names, as SCIM asks.
func decode(text []byte, into any) error {
	return json.Unmarshal(text, into, json.MatchCaseInsensitiveNames(true))
}

func (r request) id() string { return r.http.PathValue("id") }

// wants reports whether the query asks for an attribute, or does not leave it out.
func (r request) wants(attribute string) bool {
	query := r.http.URL.Query()
	names := func(parameter string) bool { return strings.Contains(strings.ToLower(query.Get(parameter)), attribute) }
	return !names("excludedAttributes") && (query.Get("attributes") == "" || names("attributes"))
}

// reply sends body, unless err refuses the request.
func (r request) reply(status int, body any, err error) error {
	if err == nil {
		write(r.w, status, body)
	}
	return err
}

func write(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	if body != nil {
		_ = json.MarshalWrite(w, body) // fails only if the client has gone
	}
}

// resource is what users and groups have in common.
type resource struct {
	Schemas    []string `json:"schemas"`
	ID         string   `json:"id"`
	ExternalID string   `json:"externalId,omitzero"`
	Meta       meta     `json:"meta"`
}

type meta struct {
	ResourceType string    `json:"resourceType"`
	Location     string    `json:"location"`
	Created      time.Time `json:"created"`
	LastModified time.Time `json:"lastModified,omitzero"`
}

// created is reply for a new resource.
func (r request) created(common resource, body any, err error) error {
	if err == nil {
		r.w.Header().Set("Location", common.Meta.Location)
	}
	return r.reply(http.StatusCreated, body, err)
}
