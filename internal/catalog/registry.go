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
		// No other slug has a tilde, so a registry can never take the place of a curated entry.
		entry := item.Server.entry(strings.Replace(name, "/", "~", 1), r.source())
		entry.Deprecated = official.Status == "deprecated"
		entries[name] = entry
	}
	return true
}

func (r Registry) source() Source {
	at, _ := parseAddress(string(r))
	return Source{Kind: FromRegistry, Name: "the registry at " + at.host, URL: string(r), License: NoLicense}
}

func (r Registry) page(ctx context.Context, client *http.Client, cursor string) (page registryPage, size int, err error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	query := url.Values{"limit": {"100"}, "version": {"latest"}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(r)+listPath+"?"+query.Encode(), nil)
	if err != nil {
		return page, 0, err
	}
	request.Header.Set("Accept", "application/json")
	reply, err := client.Do(request)
	if err != nil {
		return page, 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return page, 0, fmt.Errorf("the reply has status %d", reply.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxPageBytes+1))
	switch {
	case err != nil:
		return page, 0, err
	case len(body) > maxPageBytes:
		return page, 0, fmt.Errorf("the reply is over %d MiB", maxPageBytes>>20)
	case json.Unmarshal(body, &page, tolerant) != nil || page.Servers == nil:
		return page, 0, errors.New("the reply is not an MCP Registry's list of servers")
	}
	return page, len(body), nil
}
