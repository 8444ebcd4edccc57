package credential

import (
	"net/url"
	"slices"
	"strings"
)

// AddQuery returns address with those of the credential's parameters whose names it lacks.
// A server that takes its credential there rarely repeats it in a URL that it names.
func (c Credential) AddQuery(address *url.URL) *url.URL {
	if c.query == "" {
		return address
	}
	own := parameters(address.RawQuery)
	added := slices.DeleteFunc(parameters(c.query), func(p parameter) bool {
		return slices.ContainsFunc(own, func(o parameter) bool { return o.name == p.name })
	})
	return withQuery(*address, append(own, added...))
}

// RemoveQuery returns address without what it repeats of the credential, so that a newer one can take its place.
func (c Credential) RemoveQuery(address *url.URL) *url.URL {
	secret := parameters(c.query)
	return withQuery(*address, slices.DeleteFunc(parameters(address.RawQuery), func(p parameter) bool {
		return slices.ContainsFunc(secret, func(s parameter) bool { return s.name == p.name && s.value == p.value })
	}))
}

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

func withQuery(address url.URL, all []parameter) *url.URL {
	raw := make([]string, len(all))
	for i, p := range all {
		raw[i] = p.raw
	}
	address.RawQuery = strings.Join(raw, "&")
	return &address
}
