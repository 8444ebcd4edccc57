// Package drift finds the tools that differ from the definitions which an admin has
// accepted, in a scan or in a list that a worker relays, and stores what it finds.
package drift

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/store"
)

const maxNames = 50 // in an event or an audit row

// ErrNothingNew rolls back a change that turned out to change nothing.
var ErrNothingNew = errors.New("nothing has changed")

// Listing is some of a server's tools, as one scan or one relayed list showed them.
type Listing struct {
	Tools    []model.Definition
	Presence model.Presence
	Whole    bool // any tool that is not among them is gone
	Baseline bool // the server's first complete scan, which is accepted
	// ByAdmin lets it undo what agents were shown. A rescan may not, or a server
	// could wipe out a change by showing the scanner its old definition.
	ByAdmin bool
}

// Changes is how a listing differs from what was stored.
type Changes struct {
	Any        bool
	Unaccepted []string // the tools that need an admin now, and did not before
	Clashes    []string // the names that two tools share now, and did not before
	Redefined  bool     // a tool that was accepted no longer is
}

// Audit describes for the audit log changes that were found with nobody asking.
func (c Changes) Audit(server model.Server) model.Change {
	return model.Change{Action: "server.tools_changed", Target: server.Slug, Scope: model.Only(server.ID), Detail: c.Detail()}
}

// Detail is what an audit row says of the changes.
func (c Changes) Detail() map[string]string {
	detail := map[string]string{"unaccepted": ListNames(c.Unaccepted)}
	if len(c.Clashes) > 0 {
		detail["name_clashes"] = ListNames(c.Clashes)
	}
	return detail
}

// announce tells webhooks of the tools that need an admin now.
func (c Changes) announce(ctx context.Context, t store.Tenant, server model.Server) error {
	if len(c.Unaccepted) == 0 {
		return nil
	}
	return t.Deliveries().Announce(ctx, model.Event{Type: model.EventToolChanged, Tools: &model.ToolsEvent{
		Server: server.Slug, Tools: c.Unaccepted[:min(len(c.Unaccepted), maxNames)], Count: len(c.Unaccepted),
	}})
}

// apply returns the known tools brought up to date.
func (seen Listing) apply(known []model.Tool) (_ []model.Tool, found Changes) {
	place := make(map[string]int, len(known))
	for i, tool := range known {
		place[tool.Name] = i
		known[i].HoldClass()
	}
	listed := make(map[string]bool, len(seen.Tools))
	for _, definition := range seen.Tools {
		i, ok := place[definition.Name]
		if !ok && seen.Presence == model.Relayed && len(known) >= discover.MaxTools {
			continue // a tool that is not stored still counts as new
		}
		if !ok {
			i, known = len(known), append(known, model.Tool{Presence: model.Gone})
			place[definition.Name] = i
		}
		listed[definition.Name] = true
		before := known[i]
		known[i] = seen.update(before, definition)
		after := known[i]
		found.Any = found.Any || before.Outdated || after.Hash != before.Hash || after.Presence != before.Presence || after.AcceptedHash != before.AcceptedHash ||
			after.ClashSeen != before.ClashSeen
		found.Redefined = found.Redefined || before.Status() == model.Accepted && after.Status() != model.Accepted
		if after.Clashes && !before.Clashes {
			found.Clashes = append(found.Clashes, after.Name)
		}
		if after.Status() != model.Accepted && (before.Status() == model.Accepted || before.Presence == model.Gone) {
			found.Unaccepted = append(found.Unaccepted, after.Name)
		}
	}
	for i, tool := range known {
		expected := tool.Presence == model.Scanned || tool.Presence == model.Relayed && seen.ByAdmin
		if seen.Whole && expected && !listed[tool.Name] {
			known[i].Presence, found.Any = model.Gone, true
		}
	}
	return known, found
}

func (seen Listing) update(tool model.Tool, definition model.Definition) model.Tool {
	if tool.Presence != model.Scanned {
		tool.Presence = seen.Presence
	}
	clash := seen.clash(tool.ClashSeen, definition)
	// Neither of two definitions replaces the one that is known, so the tool is as it was once the other has gone.
	if tool.Hash == "" || !definition.Clashes && (definition.Hash != tool.AcceptedHash || seen.ByAdmin) {
		tool.Definition = definition
	}
	tool.SetClash(clash)
	if seen.Baseline {
		tool.Accept()
	}
	return tool
}

// clash returns who has seen the tool's name clash. Only a whole list shows that a clash is
// over, and a rescan cannot show that of one which the server showed to agents alone.
func (seen Listing) clash(before model.Presence, definition model.Definition) model.Presence {
	switch {
	case definition.Clashes && before != model.Scanned:
		return seen.Presence
	case !definition.Clashes && seen.Whole && (before == model.Scanned || seen.ByAdmin):
		return ""
	}
	return before
}

// Save stores a listing, with every tool classified afresh: a new name can be the lookalike of an old one.
func (seen Listing) Save(ctx context.Context, t store.Tenant, server model.Server) (Changes, error) {
	known, err := t.Tools().EverSeen(ctx, server.ID)
	if err != nil {
		return Changes{}, err
	}
	tools, found := seen.apply(known)
	lacksLabels := slices.ContainsFunc(tools, func(tool model.Tool) bool { return tool.Presence != model.Gone && tool.Assessment.Labels == nil })
	if !found.Any && !seen.ByAdmin && !lacksLabels {
		return found, nil
	}
	var present []*model.Tool
	var definitions []jsontext.Value
	for i, tool := range tools {
		if tool.Presence != model.Gone {
			present, definitions = append(present, &tools[i]), append(definitions, tool.JSON)
		}
	}
	for i, record := range risk.ClassifyAll(definitions) {
		present[i].Assessment = record.Assessment
	}
	if err := t.Tools().Put(ctx, server.ID, tools...); err != nil {
		return found, err
	}
	return found, found.announce(ctx, t, server)
}

// ListNames joins the names of tools for an audit row, and only counts those beyond the first few.
func ListNames(names []string) string {
	if len(names) > maxNames {
		return strings.Join(names[:maxNames], ", ") + " and " + strconv.Itoa(len(names)-maxNames) + " more"
	}
	return strings.Join(names, ", ")
}
