package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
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

var errDocumentsOff = Refuse(InvalidClient,
	"its client_id is the URL of a metadata document, and TOOLGATE_CLIENT_DOCUMENTS is off. Remove the server from the client and add it again, so that the client registers")

// Clients finds out who a client is from its id.
type Clients struct {
	http      *http.Client
	documents bool
	cache     documentCache
	log       *slog.Logger
}

// NewClients fetches through guard. It follows no redirect.
// Without documents it fetches nothing, and knows only the clients that register.
func NewClients(guard *egress.Guard, documents bool, log *slog.Logger) *Clients {
	return &Clients{documents: documents, cache: newDocumentCache(), log: log, http: &http.Client{
		Timeout:       fetchTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     guard.Protect(&http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: MaxMetadataBytes}, fetchTimeout),
	}}
}

// HasDocument reports whether a client id is the URL of a Client ID Metadata Document.
func HasDocument(id string) bool {
	parsed, err := url.Parse(id)
	return err == nil && len(id) <= maxClientID && plainURL(id, parsed) && strings.HasPrefix(id, "https://") && len(parsed.Path) > 1 &&
		!slices.ContainsFunc(strings.Split(parsed.Path, "/"), func(segment string) bool { return segment == "." || segment == ".." })
}

// Find returns the client with id. A document is kept for as long as its headers allow, and a failure not at all.
func (c *Clients) Find(ctx context.Context, id string) (Client, error) {
	if !HasDocument(id) {
		content, err := parseRegistered(id)
		if err != nil {
			return Client{}, err
		}
		return metadata{ID: id, Name: content.Name, RedirectURIs: content.RedirectURIs}.client()
	}
	if !c.documents {
		return Client{}, errDocumentsOff
	}
	if client, found := c.cache.get(id); found {
		return client, nil
	}
	body, header, err := c.fetch(ctx, id)
	if err != nil {
		return Client{}, err
	}
	client, err := parseDocument(id, body)
	if err == nil {
		c.cache.put(client, header)
	}
	return client, err
}

func parseDocument(id string, body []byte) (Client, error) {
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

func (c *Clients) fetch(ctx context.Context, id string) ([]byte, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return nil, nil, errUnknownClient
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "toolgate")
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, nil, c.fetchFailed(ctx, id, upstream.Explain(err).Cause)
	}
	defer reply.Body.Close()
	switch body, err := io.ReadAll(io.LimitReader(reply.Body, MaxMetadataBytes+1)); {
	case reply.StatusCode != http.StatusOK:
		return nil, nil, c.fetchFailed(ctx, id, fmt.Sprintf("the answer was HTTP %d", reply.StatusCode))
	case err != nil:
		return nil, nil, c.fetchFailed(ctx, id, "the answer was cut short")
	case len(body) > MaxMetadataBytes:
		return nil, nil, badDocument(fmt.Sprintf("is larger than %d bytes", MaxMetadataBytes))
	default:
		return body, reply.Header, nil
	}
}

// fetchFailed tells both the person who consents and the operator of the way out.
func (c *Clients) fetchFailed(ctx context.Context, id, cause string) error {
	const remedy = "If Toolgate cannot reach the internet, its operator can set TOOLGATE_CLIENT_DOCUMENTS=off, and clients will register instead"
	if ctx.Err() == nil {
		c.log.WarnContext(ctx, "a client's metadata document cannot be fetched", "url", id, "cause", cause, "remedy", remedy)
	}
	return badDocument("cannot be fetched: " + strings.TrimSuffix(cause, ".") + ". " + remedy)
}

func badDocument(why string) error {
	return Refuse(InvalidClient, "the client's metadata document "+why)
}
