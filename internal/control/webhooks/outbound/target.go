// Package outbound words an event for a receiver and sends it there, once.
// Queueing and retrying are the caller's.
package outbound

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	secretPrefix = "whsec_"
	secretBytes  = 32
	// overlap is how long a receiver has to take up a new secret.
	overlap = 24 * time.Hour

	mask = "***"
)

// Target is all that is secret about a webhook.
type Target struct {
	URL            string    `json:"url"`
	Secret         string    `json:"secret,omitempty"`
	Previous       string    `json:"previous,omitempty"`
	PreviousExpiry time.Time `json:"previous_expiry,omitzero"`
}

// ParseURL checks a receiver's URL. Its errors never quote it.
func ParseURL(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	parsed, err := url.Parse(raw)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return "", errors.New("must be an http or https URL, such as https://hooks.example.com/toolgate")
	case parsed.User != nil:
		return "", errors.New("must not hold a user name or password")
	case strings.Contains(raw, mask):
		return "", errors.New("is masked; give the whole URL, or leave the field out to keep it")
	}
	_, _, err = upstream.ParseURL(raw)
	return raw, err
}

// MaskedURL shows only the origin. Slack's secret is the path, and many other receivers' is too.
func (t Target) MaskedURL() string {
	parsed, err := url.Parse(t.URL)
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host + "/" + mask
}

// Rotate makes a new signing secret. The one before it signs too, for a while.
func (t *Target) Rotate(now time.Time) {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key) // documented never to fail
	t.Previous, t.PreviousExpiry = t.Secret, now.Add(overlap)
	t.Secret = secretPrefix + base64.StdEncoding.EncodeToString(key)
}

func (t Target) secrets(now time.Time) []string {
	if t.Previous != "" && now.Before(t.PreviousExpiry) {
		return []string{t.Secret, t.Previous}
	}
	return []string{t.Secret}
}

// Seal encrypts the target and ties it to its webhook.
func (t Target) Seal(sealer *secret.Sealer, hook uuid.UUID) ([]byte, error) {
	plain, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	return sealer.Seal(plain, hook[:]), nil
}

// OpenTarget reverses Seal.
func OpenTarget(sealer *secret.Sealer, hook uuid.UUID, sealed []byte) (target Target, err error) {
	plain, err := sealer.Open(sealed, hook[:])
	if err == nil {
		err = json.Unmarshal(plain, &target)
	}
	return target, err
}
