package toolset

import (
	"slices"
	"strings"
)

// qualifiedScheme starts a URI that names its server, as in toolgate://docs/file:///readme.
const qualifiedScheme = "toolgate://"

// resources finds the server that a URI belongs to. A URI stays as it is wherever that is enough to tell,
// since results and tools' _meta quote URIs in ways that cannot all be rewritten.
type resources struct {
	servers map[string]bool     // all that are in the view
	serving []string            // those that have resources
	listed  map[string][]string // servers by URI
	starts  map[string][]string // servers by what comes before the first variable of a template
	schemes map[string][]string
}

func addOnce(servers map[string][]string, key, server string) {
	if !slices.Contains(servers[key], server) {
		servers[key] = append(servers[key], server)
	}
}

func (r *resources) add(server, uri string, isTemplate bool) {
	if start, _, _ := strings.Cut(uri, "{"); isTemplate {
		addOnce(r.starts, start, server)
	} else {
		addOnce(r.listed, uri, server)
	}
	scheme, _, _ := strings.Cut(uri, ":")
	addOnce(r.schemes, scheme, server)
}

// claimants returns the servers with the best claim: by listing the URI, by the longest template, by its scheme, or by having resources at all.
func (r *resources) claimants(uri string) []string {
	if servers := r.listed[uri]; servers != nil {
		return servers
	}
	best, found := "", false
	for start := range r.starts {
		if strings.HasPrefix(uri, start) && len(start) >= len(best) {
			best, found = start, true
		}
	}
	if found {
		return r.starts[best]
	}
	if scheme, _, _ := strings.Cut(uri, ":"); r.schemes[scheme] != nil {
		return r.schemes[scheme]
	}
	return r.serving
}

// FindResource returns the server that a URI or a template belongs to, and that server's own form of it.
func (v *View) FindResource(uri string) (server, own string, found bool) {
	if rest, qualified := strings.CutPrefix(uri, qualifiedScheme); qualified {
		server, own, _ = strings.Cut(rest, "/")
		return server, own, v.resources.servers[server]
	}
	if servers := v.resources.claimants(uri); len(servers) == 1 {
		return servers[0], uri, true
	}
	return "", "", false
}

// URI returns a server's own URI or template in the form that FindResource leads back to it.
func (v *View) URI(server, own string) string {
	if found, same, _ := v.FindResource(own); found == server && same == own {
		return own
	}
	return Qualify(server, own)
}

// Qualify returns a form of a URI that always leads to server.
func Qualify(server, own string) string { return qualifiedScheme + server + "/" + own }
