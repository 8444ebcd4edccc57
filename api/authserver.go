package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/connections"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
)

// issuerEndpoint answers for one server's issuer, or returns why it will not.
type issuerEndpoint func(http.ResponseWriter, *http.Request, connections.Issuer) error

// MountAuthServer adds what MCP clients call to get tokens. These routes speak
// OAuth's formats, not the REST API's. The consent page is the dashboard's.
func MountAuthServer(mux *http.ServeMux, service *connections.Service, log *slog.Logger) {
	s := &server{log: log}
	mount := func(method, path string, endpoint issuerEndpoint) {
		handler := s.guardReplies(s.serveIssuer(service, endpoint))
		mux.Handle(method+" "+path, handler)
		mux.Handle(http.MethodOptions+" "+path, handler)
	}
	for _, resource := range []string{"/{org}", "/{org}/{server}"} {
		mount(http.MethodGet, oauthserver.IssuerMetadataPath+"/mcp"+resource, describeIssuer)
		mount(http.MethodPost, "/oauth"+resource+"/register", registerClient)
		mount(http.MethodPost, "/oauth"+resource+"/token", issueTokens)
		mount(http.MethodPost, "/oauth"+resource+"/revoke", revokeToken)
	}
}

func (s *server) serveIssuer(service *connections.Service, endpoint issuerEndpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if oauthserver.AllowAnyOrigin(w.Header(), r) {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, oauthserver.MaxMetadataBytes)
		issuer, err := service.Issuer(ctx, r.PathValue("org"), r.PathValue("server"))
		if err == nil {
			err = endpoint(w, r, issuer)
		}
		if err != nil {
			s.refuseClient(w, r, err)
		}
	}
}

func (s *server) refuseClient(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusBadRequest
	refusal, ok := errors.AsType[*oauthserver.Error](err)
	switch {
	case !ok:
		p := s.problemFor(r.Context(), r.Pattern, err)
		status, refusal = p.Status, &oauthserver.Error{Code: oauthserver.InvalidRequest, Description: p.Detail}
		if status >= http.StatusInternalServerError {
			refusal.Code = oauthserver.ServerError
		}
	case refusal.Code == oauthserver.InvalidClient && r.Header.Get("Authorization") != "":
		status = http.StatusUnauthorized
		w.Header().Set("WWW-Authenticate", `Basic realm="toolgate"`)
	}
	answerClient(w, status, refusal)
}

func answerClient[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = writeJSON(w, value) // fails only if the client has gone
}

func describeIssuer(w http.ResponseWriter, _ *http.Request, issuer connections.Issuer) error {
	answerClient(w, http.StatusOK, issuer.Describe())
	return nil
}

func registerClient(w http.ResponseWriter, r *http.Request, _ connections.Issuer) error {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return oauthserver.Refuse(oauthserver.InvalidClientMetadata, fmt.Sprintf("the body must be whole, and at most %d bytes", oauthserver.MaxMetadataBytes))
	}
	registration, err := oauthserver.Register(request)
	if err == nil {
		answerClient(w, http.StatusCreated, registration)
	}
	return err
}

func issueTokens(w http.ResponseWriter, r *http.Request, issuer connections.Issuer) error {
	request, err := oauthserver.ReadTokenRequest(issuer.Resource, r)
	if err != nil {
		return err
	}
	tokens, err := issuer.Exchange(r.Context(), request)
	if err == nil {
		answerClient(w, http.StatusOK, tokens)
	}
	return err
}

func revokeToken(_ http.ResponseWriter, r *http.Request, issuer connections.Issuer) error {
	client, token, err := oauthserver.ReadRevocation(r)
	if err != nil {
		return err
	}
	return issuer.Revoke(r.Context(), client, token)
}
