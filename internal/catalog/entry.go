// Package catalog describes public MCP servers: the entries that are built in,
// those of an MCP Registry and those that an operator publishes. It searches
// them, and says which of them a server is. It stores nothing.
package catalog

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/risk"
)

// SourceKind says how an entry came into the catalogue.
type SourceKind string

// The kinds of source, the most trusted first.
const (
	FromOrganization SourceKind = "organization"
	FromOperator     SourceKind = "published"
	FromBuiltIn      SourceKind = "built-in"
	FromRegistry     SourceKind = "registry"
)

// NoLicense is SPDX's word for a licence that is not stated.
const NoLicense = "NOASSERTION"

// Source credits an entry.
type Source struct {
	Kind    SourceKind `json:"kind" enum:"built-in,registry,published,organization"`
	Name    string     `json:"name"`
	URL     string     `json:"url,omitempty"`
	License string     `json:"license" doc:"Of the entry's data, as an SPDX identifier; NOASSERTION if none is stated"`
}

// Basis says how much was known of a server's tools.
type Basis string

// What an entry's tools can be classified from.
const (
	Definitions Basis = "definitions"
	Names       Basis = "names"
	NoTools     Basis = "none"
)

// Package is a way to run a server yourself.
type Package struct {
	Registry   string `json:"registry" doc:"Such as npm, pypi or oci"`
	Identifier string `json:"identifier"`
}

// About is what a source says of a server.
type About struct {
	Slug           string    `json:"slug"`
	Name           string    `json:"name"`
	Description    string    `json:"description"`
	RegistryName   string    `json:"registry_name,omitempty" doc:"Its name in an MCP Registry, with the namespace"`
	Version        string    `json:"version,omitempty"`
	Deprecated     bool      `json:"deprecated,omitzero"`
	Repository     string    `json:"repository,omitempty"`
	Remotes        []string  `json:"remotes" doc:"The URLs at which it is hosted"`
	Packages       []Package `json:"packages"`
	ClassifiedFrom Basis     `json:"classified_from" enum:"definitions,names,none" doc:"What its tools were classified from"`
	Source         Source    `json:"source"`
}

// Listing is as much of an entry as searching and identifying need.
type Listing struct {
	About
	ToolNames []string `json:"tool_names"`
	// Grade is empty until the entry is classified.
	Grade string `json:"grade"`
}

// Entry is a server before it is classified.
type Entry struct {
	Listing
	definitions  func() []jsontext.Value
	auth         risk.Auth
	identity     risk.Identity
	capabilities jsontext.Value
	partial      bool // it has more tools than these
}

// Record is an entry with all that Toolgate makes of it.
type Record struct {
	About
	risk.Record
	Tools []risk.Tool `json:"tools"`
}

// Classify makes an entry's record.
func (e Entry) Classify() Record {
	tools := risk.ClassifyAll(e.definitions())
	return Record{About: e.About, Tools: tools, Record: risk.NewRecord(risk.Facts{
		Identity: e.identity, Auth: e.auth, Capabilities: e.capabilities, Tools: tools,
		Complete: len(tools) > 0 && !e.partial, NamesOnly: e.ClassifiedFrom == Names,
	})}
}

// withToolNames gives an entry tools of which only the names are known.
func (e Entry) withToolNames(names []string) Entry {
	e.ToolNames, e.ClassifiedFrom = names, Names
	if len(names) == 0 {
		e.ClassifiedFrom = NoTools
	}
	e.definitions = func() (definitions []jsontext.Value) {
		for _, name := range names {
			quoted, _ := jsontext.AppendQuote([]byte(`{"name":`), name) // invalid UTF-8 is replaced
			definitions = append(definitions, append(quoted, '}'))
		}
		return definitions
	}
	return e
}

// unprobed sets the identity and capabilities of an entry that is known only from its source.
func (e Entry) unprobed() Entry {
	if len(e.ToolNames) > 0 {
		e.capabilities = jsontext.Value(`{"tools":{}}`) // the one capability that a list of tools proves
	}
	e.identity = risk.Identity{Status: risk.Listed, Evidence: []string{
		"Listed by " + e.Source.Name + ". Toolgate has not connected to it.",
	}}
	return e
}

// trust orders sources; lower is better. Anyone can publish to a registry.
func (k SourceKind) trust() int {
	switch k {
	case FromOrganization:
		return 0
	case FromOperator, FromBuiltIn:
		return 1
	default:
		return 2
	}
}

// clean makes a stranger's text one short line that is safe to show.
func clean(text string, maxRunes int) string {
	text = strings.Join(strings.Fields(text), " ")
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, text))
	return string(runes[:min(len(runes), maxRunes)])
}

const (
	maxName        = 200
	maxDescription = 1000
	maxURL         = 2000
)

// publicURL returns a web address without the parts that can hold a credential, or "" if it is not one.
// A registry's {placeholders} are kept.
func publicURL(raw string) string {
	raw, _, _ = strings.Cut(raw, "#")
	raw, _, _ = strings.Cut(raw, "?")
	parsed, err := url.Parse(strings.NewReplacer("{", "0", "}", "0").Replace(raw))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || raw != clean(raw, maxURL) {
		return ""
	}
	if parsed.User != nil {
		parsed.User = nil
		return parsed.String()
	}
	return raw
}
