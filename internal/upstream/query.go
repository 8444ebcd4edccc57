package upstream

import (
	"net/url"
	"slices"
	"strings"
)

// parameter is one part of a query. url.Values would reorder and respell them, and a server may have signed them.
type parameter struct {
	raw         string
	name, value string // decoded, if they can be
}

func parameters(query string) (all []parameter) {
	for raw := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(raw, "="); raw != "" {
			all = append(all, parameter{raw, unescape(name), unescape(value)})
		}
	}
	return all
}

func unescape(text string) string {
	if decoded, err := url.QueryUnescape(text); err == nil {
		return decoded
	}
	return text
}

func joinQuery(all []parameter) string {
	raw := make([]string, len(all))
	for i, p := range all {
		raw[i] = p.raw
	}
	return strings.Join(raw, "&")
}

// mergeQuery adds to query those parameters of more whose names it lacks.
func mergeQuery(query, more string) string {
	own := parameters(query)
	added := slices.DeleteFunc(parameters(more), func(p parameter) bool {
		return slices.ContainsFunc(own, func(o parameter) bool { return o.name == p.name })
	})
	return joinQuery(append(own, added...))
}
