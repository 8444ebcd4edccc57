package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// OfficialRegistry is the MCP project's own registry.
const OfficialRegistry = "https://registry.modelcontextprotocol.io"

const (
	listPath         = "/v0.1/servers"
	pageTimeout      = time.Minute
	maxPageBytes     = 16 << 20
	maxRegistryBytes = 512 << 20
	maxPages         = 5000
	maxEntries       = 200_000
	maxTries         = 4 // of one page
	maxRetryWait     = time.Minute
)

// registryName is a reversed domain, a slash and a name.
var registryName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]{0,199}/[A-Za-z0-9._-]{1,200}$`)

// Registry is the base URL of an MCP Registry API.
type Registry string

// ParseRegistry checks a registry's URL, given with or without the path of its list.
func ParseRegistry(raw string) (Registry, error) {
	if _, ok := parseAddress(raw); !ok || publicURL(raw) != raw {
		return "", errors.New("must be an http or https URL with no credentials or query, such as " + OfficialRegistry)
	}
	return Registry(strings.TrimSuffix(strings.TrimRight(raw, "/"), listPath)), nil
}

// Download is all that a registry lists.
type Download struct {
	Entries []Entry
	Skipped int // items that could not be read
}

type registryPage struct {
	Servers  *[]jsontext.Value `json:"servers"`
	Metadata struct {
		NextCursor string `json:"nextCursor"`
	} `json:"metadata"`
}

type registryItem struct {
	Server serverJSON `json:"server"`
	Meta   struct {
		Official struct {
			Status   string `json:"status"`
			IsLatest *bool  `json:"isLatest"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

// tolerant keeps one publisher's odd text from failing a whole page.
var tolerant = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Download pages through the latest version of every server that is not deleted. It returns all of them or an error.
func (r Registry) Download(ctx context.Context, client *http.Client) (Download, error) {
	var (
		download Download
		entries  = map[string]Entry{}
		seen     = map[string]bool{}
		size     int
	)
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		page, bytes, err := r.page(ctx, client, cursor)
		if err != nil {
			return Download{}, fmt.Errorf("page %d of %s: %w", len(seen), r, err)
		}
		for _, item := range *page.Servers {
			if !r.apply(item, entries) {
				download.Skipped++
			}
		}
		if size += bytes; size > maxRegistryBytes || len(seen) > maxPages || len(entries) > maxEntries {
			return Download{}, fmt.Errorf("%s has more than %d entries, %d pages or %d MiB", r, maxEntries, maxPages, maxRegistryBytes>>20)
		}
		if cursor = page.Metadata.NextCursor; cursor == "" {
			if len(entries) == 0 { // more likely a fault than the truth, and it would remove every entry
				return Download{}, fmt.Errorf("%s lists no server that can be read", r)
			}
			for _, name := range slices.Sorted(maps.Keys(entries)) {
				download.Entries = append(download.Entries, entries[name])
			}
			return download, nil
		}
	}
	return Download{}, fmt.Errorf("page %d of %s: its cursor does not advance", len(seen), r)
}

// apply takes in one item of a list, and reports whether it could be read.
func (r Registry) apply(raw jsontext.Value, entries map[string]Entry) bool {
	var item registryItem
	if json.Unmarshal(raw, &item, tolerant) != nil || !registryName.MatchString(item.Server.Name) {
		return false
	}
	name, official := item.Server.Name, item.Meta.Official
	switch {
	case official.IsLatest != nil && !*official.IsLatest: // from a registry that ignores version=latest
	case official.Status == "deleted":
		delete(entries, name)
	default:
		entry := item.Server.entry(registrySlug(name), r.source())
		entry.Deprecated = official.Status == "deprecated"
		entries[name] = entry
	}
	return true
}

// registrySlug has a tilde, as no other slug does, so a registry can never take the place of a curated entry.
func registrySlug(name string) string {
	return strings.Replace(name, "/", "~", 1)
}

func (r Registry) source() Source {
	at, _ := parseAddress(string(r))
	return Source{Kind: FromRegistry, Name: "the registry at " + at.host, URL: string(r), License: NoLicense}
}

func (r Registry) page(ctx context.Context, client *http.Client, cursor string) (page registryPage, size int, err error) {
	query := url.Values{"limit": {"100"}, "version": {"latest"}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	body, err := getPatiently(ctx, client, string(r)+listPath+"?"+query.Encode())
	if err == nil && (json.Unmarshal(body, &page, tolerant) != nil || page.Servers == nil) {
		err = errors.New("the reply is not an MCP Registry's list of servers")
	}
	return page, len(body), err
}

// statusError is a reply other than 200.
type statusError struct {
	status     int
	retryAfter string
}

func (e statusError) Error() string {
	return fmt.Sprintf("the reply has status %d", e.status)
}

// getPatiently asks again while a registry is busy, so that one bad reply among hundreds does not waste a sync.
func getPatiently(ctx context.Context, client *http.Client, target string) ([]byte, error) {
	for try := 1; ; try++ {
		body, err := get(ctx, client, target)
		refusal, _ := errors.AsType[statusError](err)
		if busy := refusal.status == http.StatusTooManyRequests || refusal.status >= http.StatusInternalServerError; !busy || try == maxTries {
			return body, err
		}
		wait := time.Duration(try) * time.Second
		if seconds, err := strconv.ParseUint(refusal.retryAfter, 10, 32); err == nil {
			wait = min(time.Duration(seconds)*time.Second, maxRetryWait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func get(ctx context.Context, client *http.Client, target string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	reply, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, statusError{reply.StatusCode, reply.Header.Get("Retry-After")}
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxPageBytes+1))
	if len(body) > maxPageBytes {
		return nil, fmt.Errorf("the reply is over %d MiB", maxPageBytes>>20)
	}
	return body, err
}
