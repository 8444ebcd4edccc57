package server

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/egress"
)

func headerOf(lines string) http.Header {
	header := http.Header{}
	for line := range strings.Lines(lines) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		header.Add(name, value)
	}
	return header
}

func TestFreshnessFollowsTheHeaders(t *testing.T) {
	const date, later = "Date: Mon, 05 Jan 2026 10:00:00 GMT\n", "Expires: Mon, 05 Jan 2026 10:02:00 GMT\n"
	for lines, seconds := range map[string]int{
		"":                                    300,
		"Cache-Control: public, max-age=60":   60,
		`Cache-Control: private,MAX-AGE="60"`: 60,
		"Cache-Control: s-maxage=900, max-age=60":              60,
		"Cache-Control: max-age=900, max-age=60":               60,
		"Cache-Control: max-age=60\nAge: 45":                   15,
		"Cache-Control: max-age=60\nAge: 99999999999999999999": 0,
		"Cache-Control: max-age=86400":                         3600,
		"Cache-Control: max-age=99999999999999999999":          3600,
		"Cache-Control: max-age=0":                             0,
		"Cache-Control: max-age=-1":                            0,
		"Cache-Control: max-age=soon":                          0,
		"Cache-Control: max-age=60, no-cache":                  0,
		"Cache-Control: max-age=60\nCache-Control: no-store":   0,
		"Cache-Control: max-age=60\nVary: *":                   0,
		date + later:                                           120,
		date + later + "Cache-Control: max-age=60":             60,
		later:                0,
		"Expires: 0\nAge: 5": 0,
	} {
		assert.Equal(t, time.Duration(seconds)*time.Second, freshFor(headerOf(lines)), lines)
	}
}

// documentSite answers every URL with a document that names it.
type documentSite struct {
	status, fetches int
	name, headers   string
}

func (s *documentSite) RoundTrip(req *http.Request) (*http.Response, error) {
	s.fetches++
	body := fmt.Sprintf(`{"client_id":%q,"client_name":%q,"redirect_uris":["https://app.example/cb"]}`, req.URL, s.name)
	return &http.Response{StatusCode: s.status, Header: headerOf(s.headers), Body: io.NopCloser(strings.NewReader(body))}, nil
}

func newDocumentSite(t *testing.T) (*documentSite, *Clients) {
	guard, err := egress.NewGuard("")
	require.NoError(t, err)
	site := &documentSite{status: http.StatusOK, name: "App", headers: "Cache-Control: max-age=60"}
	clients := NewClients(guard, true, slog.New(slog.DiscardHandler))
	clients.http.Transport = site
	return site, clients
}

func TestOnlyAFreshValidDocumentIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, clients := newDocumentSite(t)
		find := func() string {
			client, err := clients.Find(t.Context(), "https://app.example/client.json")
			if err != nil {
				return err.Error()
			}
			return client.Name
		}
		assert.Equal(t, "App", find())
		site.status = http.StatusBadGateway
		time.Sleep(59 * time.Second)
		assert.Equal(t, "App", find())
		time.Sleep(time.Second)
		assert.Contains(t, find(), "TOOLGATE_CLIENT_DOCUMENTS=off", "a stale document does not stand in")

		site.status, site.name = http.StatusOK, ""
		assert.Contains(t, find(), "has no client_name")
		site.name, site.headers = "Mended", "Cache-Control: no-store"
		assert.Equal(t, "Mended", find())
		site.name = "Renamed"
		assert.Equal(t, "Renamed", find())
	})
}

func TestTheCacheOfDocumentsIsBounded(t *testing.T) {
	site, clients := newDocumentSite(t)
	fetches := func(n int) int {
		before := site.fetches
		_, err := clients.Find(t.Context(), fmt.Sprintf("https://app.example/%d", n))
		require.NoError(t, err)
		return site.fetches - before
	}
	for n := range maxCachedDocuments + 1 {
		require.Equal(t, 1, fetches(n))
	}
	assert.Zero(t, fetches(1))
	assert.Equal(t, 1, fetches(0))
}
