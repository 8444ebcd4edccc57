package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/upstream"
)

const fetchTimeout = 5 * time.Second

// Clients finds out who a client is from its id.
type Clients struct {
	http *http.Client
}

// NewClients fetches through guard. It follows no redirect and uses no HTTP proxy, which the guard could not see past.
func NewClients(guard *egress.Guard) *Clients {
	return &Clients{http: &http.Client{
		Timeout:       fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     &http.Transport{DialContext: guard.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: MaxMetadataBytes},
	}}
}

// HasDocument reports whether a client id is the URL of a Client ID Metadata Document.
func HasDocument(id string) bool {
	parsed, err := url.Parse(id)
	return err == nil && len(id) <= maxClientID && plainURL(id, parsed) && strings.HasPrefix(id, "https://") && len(parsed.Path) > 1 &&
		!slices.ContainsFunc(strings.Split(parsed.Path, "/"), func(segment string) bool { return segment == "." || segment == ".." })
}

// Find returns the client with id. A document is fetched each time: it is read only
// while a person consents, and a redirect URI that was withdrawn must not linger.
func (c *Clients) Find(ctx context.Context, id string) (Client, error) {
	if !HasDocument(id) {
		content, err := parseRegistered(id)
		if err != nil {
			return Client{}, err
		}
		return metadata{ID: id, Name: content.Name, RedirectURIs: content.RedirectURIs}.client()
	}
	body, err := c.fetch(ctx, id)
	if err != nil {
		return Client{}, err
	}
	var document struct {
		metadata    `json:",inline"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	switch err := json.Unmarshal(body, &document); {
	case err != nil:
		return Client{}, badDocument("is not a JSON object of client metadata")
	case document.ID != id:
		return Client{}, badDocument("must have its own URL as client_id")
	case document.Name == "":
		return Client{}, badDocument("has no client_name")
	case document.AuthMethod != "" && document.AuthMethod != publicClient && !slices.Contains(document.AuthMethods, publicClient):
		return Client{}, badDocument("must allow the token_endpoint_auth_method none")
	}
	return document.client()
}

func (c *Clients) fetch(ctx context.Context, id string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return nil, errUnknownClient
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "toolgate")
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, badDocument("cannot be fetched: " + upstream.Explain(err).Cause)
	}
	defer reply.Body.Close()
	switch body, err := io.ReadAll(io.LimitReader(reply.Body, MaxMetadataBytes+1)); {
	case reply.StatusCode != http.StatusOK:
		return nil, badDocument(fmt.Sprintf("was answered with HTTP %d", reply.StatusCode))
	case err != nil:
		return nil, badDocument("was cut short")
	case len(body) > MaxMetadataBytes:
		return nil, badDocument(fmt.Sprintf("is larger than %d bytes", MaxMetadataBytes))
	default:
		return body, nil
	}
}

func badDocument(why string) error {
	return Refuse(InvalidClient, "the client's metadata document "+why)
}
