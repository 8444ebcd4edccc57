package control

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/store"
)

// itself is the author of what Toolgate finds with nobody asking.
var itself = model.Author{Actor: "toolgate"}

// errNoNews rolls back a change that turned out to change nothing.
var errNoNews = errors.New("nothing has changed")

// sighting is some of a server's tools, as one scan or one relayed list showed them.
type sighting struct {
	tools    []model.Definition
	presence model.Presence
	whole    bool // any tool that is not among them is gone
	baseline bool // the server's first complete scan, which is accepted
	// byAdmin lets it undo what agents were shown. A rescan may not, or a server
	// could wipe out a change by showing the scanner its old definition.
	byAdmin bool
}

// news is what a sighting added to our knowledge.
type news struct {
	any        bool
	unaccepted []string // the tools that need an admin now, and did not before
}

func (n news) detail() map[string]string {
	return map[string]string{"unaccepted": listNames(n.unaccepted)}
}

// apply returns the known tools brought up to date.
func (seen sighting) apply(known []model.Tool) (_ []model.Tool, found news) {
	place := make(map[string]int, len(known))
	for i, tool := range known {
		place[tool.Name] = i
	}
	listed := make(map[string]bool, len(seen.tools))
	for _, definition := range seen.tools {
		i, ok := place[definition.Name]
		if !ok && seen.presence == model.Relayed && len(known) >= discover.MaxTools {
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
		found.any = found.any || after.Hash != before.Hash || after.Presence != before.Presence || after.AcceptedHash != before.AcceptedHash
		if after.Status() != model.Accepted && (before.Status() == model.Accepted || before.Presence == model.Gone) {
			found.unaccepted = append(found.unaccepted, after.Name)
		}
	}
	for i, tool := range known {
		expected := tool.Presence == model.Scanned || tool.Presence == model.Relayed && seen.byAdmin
		if seen.whole && expected && !listed[tool.Name] {
			known[i].Presence, found.any = model.Gone, true
		}
	}
	return known, found
}

func (seen sighting) update(tool model.Tool, definition model.Definition) model.Tool {
	if tool.Presence != model.Scanned {
		tool.Presence = seen.presence
	}
	if definition.Hash != tool.AcceptedHash || seen.byAdmin {
		tool.Definition = definition
	}
	if seen.baseline {
		tool.Accept()
	}
	return tool
}

// save stores a sighting, with every tool classified afresh: a new name can be the lookalike of an old one.
func (seen sighting) save(ctx context.Context, t store.Tenant, server model.Server) (news, error) {
	known, err := t.Tools().EverSeen(ctx, server.ID)
	if err != nil {
		return news{}, err
	}
	tools, found := seen.apply(known)
	if !found.any && !seen.byAdmin {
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

// Lookout takes workers' reports of the tool lists that they relay.
type Lookout struct {
	Store *store.Store
}

// Report stores definitions that a server showed an agent, and returns the version of the organisation that has them.
func (l Lookout) Report(ctx context.Context, org, serverID uuid.UUID, tools []model.Definition) (version int64, err error) {
	err = l.Store.Change(ctx, org, itself, func(t store.Tenant) (model.Change, error) {
		version = t.VersionBefore()
		server, err := t.Servers().ByID(ctx, serverID)
		if err != nil {
			return model.Change{}, err
		}
		found, err := sighting{tools: tools, presence: model.Relayed}.save(ctx, t, server)
		if err == nil && !found.any {
			err = errNoNews
		} else {
			version++
		}
		return model.Change{Action: "server.tools_changed", Target: server.Slug, Detail: found.detail()}, err
	})
	return version, replace(err, errNoNews, nil)
}

// ShownTool names a definition that an admin has read.
type ShownTool struct {
	Name string `json:"name"`
	Hash string `json:"hash" doc:"As listed with the diff. If the tool has changed again since, nothing is accepted"`
}

// AcceptTools pins the definitions that the actor was shown: all of them, or none.
func (s *Service) AcceptTools(ctx context.Context, a Actor, slug string, shown []ShownTool) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		server, tools, err := serverTools(ctx, t, slug)
		if err != nil {
			return model.Change{}, err
		}
		if len(shown) == 0 {
			return model.Change{}, invalid("tools", "must name at least one tool")
		}
		var names []string
		for _, read := range shown {
			i, found := slices.BinarySearchFunc(tools, read.Name, func(tool model.Tool, name string) int { return strings.Compare(tool.Name, name) })
			if !found {
				return model.Change{}, invalid("tools", "the server has no tool %.64q", read.Name)
			}
			if tools[i].Hash != read.Hash {
				return model.Change{}, refuse(CodeConflict, "The tool %q has changed again since you read it. Read the new diff.", read.Name)
			}
			tools[i].Accept()
			names = append(names, read.Name)
		}
		change := model.Change{Action: "server.tools_accepted", Target: slug, Detail: map[string]string{"tools": listNames(names)}}
		return change, t.Tools().Put(ctx, server.ID, tools...)
	})
}

func listNames(names []string) string {
	const most = 50
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
