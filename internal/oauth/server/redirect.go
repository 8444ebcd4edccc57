package server

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const maxRedirectURI = 1024

// plainURL refuses what a person or a browser could read as another host than we do.
func plainURL(raw string, parsed *url.URL) bool {
	return parsed.Hostname() != "" && parsed.User == nil &&
		!strings.ContainsFunc(raw+parsed.Host, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' || r == '#' })
}

func usableRedirect(uri string) bool {
	parsed, err := url.Parse(uri)
	return err == nil && len(uri) <= maxRedirectURI && plainURL(uri, parsed) &&
		(strings.HasPrefix(uri, "https://") || strings.HasPrefix(uri, "http://") && OnLoopback(uri))
}

// OnLoopback reports whether uri leads to the computer that follows it.
func OnLoopback(uri string) bool {
	parsed, err := url.Parse(uri)
	if err != nil {
		return false
	}
	addr, err := netip.ParseAddr(parsed.Hostname())
	return parsed.Hostname() == "localhost" || err == nil && addr.IsLoopback()
}

// redirectsTo compares exactly, but for the port on loopback, which a native client cannot know in advance.
func (c Client) redirectsTo(uri string) bool {
	return usableRedirect(uri) && slices.ContainsFunc(c.RedirectURIs, func(known string) bool {
		return uri == known || OnLoopback(known) && withoutPort(uri) == withoutPort(known)
	})
}

// withoutPort takes a usable redirect URI.
func withoutPort(uri string) string {
	parsed, _ := url.Parse(uri)
	return strings.Replace(uri, parsed.Host, strings.TrimSuffix(parsed.Host, ":"+parsed.Port()), 1)
}
