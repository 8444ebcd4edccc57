package policy

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/toolgate/toolgate/internal/wire"
)

// spellings is the ways in which a server might read a URI or a prompt's name. The
// request is forwarded as it was written, so a rule must hold for all of them.
type spellings struct {
	literal  string // normalised, but with its path as it is
	resolved string // with dot segments, backslashes and repeated slashes resolved in its path
	joined   string // the same over its query and fragment too, as by a server that joins it all to a folder

	// A careless server ignores letter case and invisible characters, and perhaps the query.
	folded, foldedPath string
}

// match reports whether a pattern matches name under every reading, and whether under any.
func (pattern spellings) match(name spellings) (surely, possibly bool) {
	literal, resolved, joined := MatchGlob(pattern.literal, name.literal), MatchGlob(pattern.resolved, name.resolved), MatchGlob(pattern.joined, name.joined)
	return literal && resolved && joined,
		literal || resolved || joined || MatchGlob(pattern.folded, name.folded) || MatchGlob(pattern.folded, name.foldedPath)
}

func nameSpellings(name string) spellings {
	folded := wire.Fold(name)
	return spellings{name, name, name, folded, folded}
}

var (
	// uriParts splits as RFC 3986, appendix B does. url.Parse would refuse globs, and many URIs that servers take.
	uriParts = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*:)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?$`)
	escape   = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

	// URL parsers drop the first three wherever they stand.
	asParsersRead = strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/")

	// For these schemes they also take any number of slashes for two.
	defaultPorts = map[string]string{"http:": "80", "https:": "443", "ws:": "80", "wss:": "443", "ftp:": "21"}
	port         = regexp.MustCompile(`:0*(\d*)$`)
)

func uriSpellings(uri string) spellings {
	uri = strings.TrimFunc(asParsersRead.Replace(uri), func(r rune) bool { return r < ' ' || unicode.IsSpace(r) })
	parts := uriParts.FindStringSubmatch(uri)
	scheme := strings.ToLower(parts[1])
	if rest := uri[len(scheme):]; defaultPorts[scheme] != "" && rest != "*" {
		parts = uriParts.FindStringSubmatch(scheme + "//" + strings.TrimLeft(rest, "/"))
	}
	origin, location, query, fragment := normalOrigin(scheme, parts[2]), unescape(parts[3]), unescape(parts[4]), unescape(parts[5])
	if scheme == "file:" && parts[2] == "" && !strings.HasPrefix(location, "/") && !strings.HasPrefix(location, "*") {
		location = "/" + location
	}
	resolved := origin + resolvePath(location)
	return spellings{
		literal:    origin + strings.TrimSuffix(location, "/") + query,
		resolved:   resolved + query,
		joined:     origin + resolvePath(location+query+strings.TrimLeftFunc(fragment, func(r rune) bool { return r != '/' })),
		folded:     wire.Fold(resolved + query),
		foldedPath: wire.Fold(resolved),
	}
}

// normalOrigin drops a user name, and a port that is empty or the default.
func normalOrigin(scheme, authority string) string {
	if authority == "" && scheme != "file:" {
		return scheme
	}
	host := strings.TrimPrefix(authority, "//")
	host = strings.ToLower(unescape(host[strings.LastIndexByte(host, '@')+1:]))
	if found := port.FindStringSubmatch(host); found != nil {
		if host = strings.TrimSuffix(host, found[0]); found[1] != "" && found[1] != defaultPorts[scheme] {
			host += ":" + found[1]
		}
	}
	if scheme == "file:" && host == "localhost" {
		host = ""
	}
	return scheme + "//" + host
}

func resolvePath(location string) string {
	if location == "" {
		return ""
	}
	return strings.TrimSuffix(path.Clean(strings.ReplaceAll(location, `\`, "/")), "/")
}

// unescape decodes each escape on its own, so that a stray % elsewhere hides none.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(escaped string) string {
		decoded, _ := url.PathUnescape(escaped)
		return decoded
	})
}
