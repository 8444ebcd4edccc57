package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Listing is how a toolset shows its tools.
type Listing string

// The kinds of listing.
const (
	ListFull   Listing = "full"
	ListSearch Listing = "search" // two tools, which find and run the others
)

// AllServers stands for the organisation's URL where a toolset's slug would, as in an audit record.
const AllServers = "*"

// Toolset is a named view of tools from several servers, under one URL. It grants nothing.
type Toolset struct {
	ID          uuid.UUID       `json:"id"`
	Slug        string          `json:"slug"`
	Listing     Listing         `json:"listing" enum:"full,search"`
	ClientOAuth bool            `json:"client_oauth"`
	Members     []ToolsetMember `json:"members"`
	CreatedAt   time.Time       `json:"created_at"`
	// Seniority is the members' slugs in the order in which they were added. Of two tools with one name, the earlier member's keeps it.
	Seniority []string `json:"-"`
}

// Has reports whether the server is a member.
func (t Toolset) Has(server string) bool {
	return slices.ContainsFunc(t.Members, func(m ToolsetMember) bool { return m.Server == server })
}

// ToolsetMember is one server in a toolset.
type ToolsetMember struct {
	Server    string                   `json:"server"`
	Tools     []string                 `json:"tools,omitzero" doc:"Names or globs; all if left out"`
	Prefix    *string                  `json:"prefix,omitzero" doc:"The server's slug and _ if left out; may be empty"`
	Customize map[string]Customization `json:"customize,omitempty" doc:"By the tool's own name"`
}

// Customization is how a toolset shows one tool.
type Customization struct {
	Name        string         `json:"name,omitempty" doc:"It gets no prefix"`
	Description string         `json:"description,omitempty"`
	Arguments   jsontext.Value `json:"arguments,omitzero" doc:"An object of fixed arguments, which callers neither see nor set"`
}

// Offers is what a server lists besides its tools, as it listed them.
type Offers struct {
	Prompts   []jsontext.Value `json:"prompts,omitempty"`
	Resources []jsontext.Value `json:"resources,omitempty"`
	Templates []jsontext.Value `json:"templates,omitempty"`
}

// Listed is all that a server was last seen to list.
type Listed struct {
	Tools map[string]jsontext.Value // definitions by name
	Offers
}

// MaxListedBytes bounds what the servers behind one URL may list together.
const MaxListedBytes = 64 << 20

// ErrListedTooLarge means that they list more.
var ErrListedTooLarge = fmt.Errorf("its servers list more than %d MiB together; use a toolset of fewer servers", MaxListedBytes>>20)
