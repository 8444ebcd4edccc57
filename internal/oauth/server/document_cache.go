package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxCachedDocuments = 256
	// defaultFreshness is for a document whose headers do not say.
	defaultFreshness = 5 * time.Minute
	// maxFreshness bounds how long a redirect URI lingers after its client has withdrawn it.
	maxFreshness = time.Hour
)

// documentCache holds the clients of valid documents, by id, while they are fresh.
type documentCache struct {
	entries *lru.Cache[string, cachedClient]
}

type cachedClient struct {
	Client
	staleAt time.Time
}

func newDocumentCache() documentCache {
	entries, _ := lru.New[string, cachedClient](maxCachedDocuments) // fails only for a size below 1
	return documentCache{entries}
}

func (c documentCache) get(id string) (Client, bool) {
	entry, found := c.entries.Get(id)
	return entry.Client, found && time.Now().Before(entry.staleAt)
}

func (c documentCache) put(client Client, header http.Header) {
	if left := freshFor(header); left > 0 {
		c.entries.Add(client.ID, cachedClient{client, time.Now().Add(left)})
	}
}

// freshFor is how long a private cache may use a reply that has just come, by RFC 9111.
// A lifetime that cannot be read counts as none.
func freshFor(header http.Header) time.Duration {
	var maxAges []time.Duration
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Cache-Control"), ",")), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "no-store", "no-cache":
			return 0
		case "max-age":
			maxAges = append(maxAges, parseSeconds(value))
		}
	}
	lifetime := defaultFreshness
	switch {
	case strings.Contains(strings.Join(header.Values("Vary"), ","), "*"):
		return 0
	case len(maxAges) > 0:
		lifetime = slices.Min(maxAges)
	case header.Get("Expires") != "":
		expires, _ := http.ParseTime(header.Get("Expires"))
		sent, _ := http.ParseTime(header.Get("Date"))
		lifetime = max(0, expires.Sub(cmp.Or(sent, time.Now())))
	}
	return min(max(0, lifetime-parseSeconds(header.Get("Age"))), maxFreshness)
}

// parseSeconds returns zero for what is no number, and over a century for one that is too large.
func parseSeconds(text string) time.Duration {
	seconds, _ := strconv.ParseUint(strings.Trim(text, `"`), 10, 32)
	return time.Duration(seconds) * time.Second
}
