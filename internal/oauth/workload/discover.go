package workload

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	discoveryPath = "/.well-known/openid-configuration"
	fetchTimeout  = 5 * time.Second

	maxDocumentBytes = 256 << 10
	// These bound the memory that an issuer takes, and the work that a token with no kid can cause.
	maxKeys        = 32
	maxKeyIDLength = 256
	maxRSABits     = 4096

	minRSABits = 2048
)

// fetchKeys finds an issuer's signing keys by OpenID discovery. Its errors quote nothing that the issuer sent.
func fetchKeys(ctx context.Context, upstreams *upstream.Pool, from source) ([]jose.JSONWebKey, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	web, err := upstreams.WebClient(upstream.Target{URL: from.issuer, Connection: model.Connection{CACertificate: from.caCertificate}})
	if err != nil {
		return nil, err
	}
	var discovery struct {
		Issuer  string `json:"issuer"`
		KeysURL string `json:"jwks_uri"`
	}
	if err := getJSON(ctx, web, strings.TrimSuffix(from.issuer, "/")+discoveryPath, &discovery); err != nil {
		return nil, fmt.Errorf("at %s, %w", discoveryPath, err)
	}
	if discovery.Issuer != from.issuer {
		return nil, errors.New("its discovery document names another issuer")
	}
	if address, err := url.Parse(discovery.KeysURL); err != nil || !upstream.Confidential(address) {
		return nil, errors.New("its discovery document has no https URL as jwks_uri")
	}
	var published struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := getJSON(ctx, web, discovery.KeysURL, &published); err != nil {
		return nil, fmt.Errorf("at its jwks_uri, %w", err)
	}
	if published.Keys == nil {
		return nil, errors.New("its jwks_uri gives no key set")
	}
	return signingKeys(published.Keys), nil
}

// signingKeys passes over the keys that it cannot use, as RFC 7517 asks.
func signingKeys(published []jsontext.Value) (keys []jose.JSONWebKey) {
	for _, text := range published {
		var key jose.JSONWebKey
		if len(keys) < maxKeys && key.UnmarshalJSON(text) == nil && (key.Use == "" || key.Use == "sig") &&
			len(key.KeyID)+len(key.Algorithm) <= maxKeyIDLength && isSoundPublicKey(key) {
			keys = append(keys, jose.JSONWebKey{Key: key.Key, KeyID: key.KeyID, Algorithm: key.Algorithm})
		}
	}
	return keys
}

func isSoundPublicKey(key jose.JSONWebKey) bool {
	switch public := key.Key.(type) {
	case *rsa.PublicKey:
		return public.N.BitLen() >= minRSABits && public.N.BitLen() <= maxRSABits
	case *ecdsa.PublicKey, ed25519.PublicKey:
		return true
	}
	return false
}

func getJSON[T any](ctx context.Context, web *http.Client, address string, into *T) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return upstream.Explain(err)
	}
	resp, err := web.Do(req)
	if err != nil {
		return upstream.Explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered with status %d", resp.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxDocumentBytes))
	if err != nil {
		return upstream.Explain(err)
	}
	if json.Unmarshal(body, into) != nil {
		return fmt.Errorf("it did not answer with the expected JSON, in at most %d KiB", maxDocumentBytes>>10)
	}
	return nil
}
