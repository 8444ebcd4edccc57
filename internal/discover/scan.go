// Package discover asks a server what it is and which tools it has. It calls
// no tool. It reads replies with package wire, as workers do, so that both see
// a definition in the same way.
package discover

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/legacysse"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

// Limits on what one server may list.
const (
	MaxTools           = 5000
	maxPages           = MaxTools + 1
	maxDefinitionBytes = 1 << 20
	maxTotalBytes      = 64 << 20
)

// Status says how much of the tool list a scan saw.
type Status string

// The outcomes of a scan.
const (
	OK         Status = "ok"
	Incomplete Status = "incomplete"
	Failed     Status = "failed"
)

// Result is what a scan learnt. Everything in it is the server's own claim.
type Result struct {
	Status          Status
	Error           string
	Transport       string
	ProtocolVersion string
	ServerName      string
	ServerVersion   string
	Capabilities    jsontext.Value
	Tools           []Tool
}

// Tool is one listed tool.
type Tool struct {
	Name        string
	Description string
	Definition  jsontext.Value
}

// Scanner scans servers through the guarded dialer.
type Scanner struct {
	pool *upstream.Pool
}

// NewScanner returns a scanner that connects through guard.
func NewScanner(guard *egress.Guard) *Scanner {
	return &Scanner{pool: upstream.NewPool(guard)}
}

// Scan finds a server's transport and lists its tools, until ctx ends. A failure is part of the result.
func (s *Scanner) Scan(ctx context.Context, target upstream.Target) Result {
	transports := []string{model.StreamableHTTP, model.HTTPWithSSE}
	// The likelier goes first, and stands if neither answers.
	if target.Transport == model.HTTPWithSSE || target.Transport == "" && path.Base(target.URL) == "sse" {
		slices.Reverse(transports)
	}
	result := s.scanAs(ctx, target, transports[0])
	if result.Status == Failed && result.ProtocolVersion == "" && ctx.Err() == nil {
		if other := s.scanAs(ctx, target, transports[1]); other.ProtocolVersion != "" {
			return other
		}
	}
	return result
}

func (s *Scanner) scanAs(ctx context.Context, target upstream.Target, transport string) (result Result) {
	switch client, err := s.pool.Client(target); {
	case err != nil:
		result = Result{Status: Failed, Error: err.Error()}
	case transport == model.HTTPWithSSE:
		hub := legacysse.NewHub(slog.New(slog.DiscardHandler))
		defer hub.Close()
		result = ScanServer(ctx, hub.Adapt(uuid.Nil, client))
	default:
		result = ScanServer(ctx, client)
	}
	result.Transport = transport
	return result
}

// ScanServer lists the tools of a server that is already within reach.
func ScanServer(ctx context.Context, server upstream.Doer) Result {
	conn := &connection{client: server}
	defer conn.close(ctx)
	result, err := conn.open(ctx)
	if err == nil {
		result.Tools, err = listTools(ctx, conn, result.Capabilities)
	}
	switch {
	case err == nil:
		result.Status = OK
	case len(result.Tools) > 0:
		result.Status, result.Error = Incomplete, "The tool list is incomplete: "+err.Error()+"."
	default:
		result.Status, result.Error = Failed, "The server could not be scanned: "+err.Error()+"."
	}
	return result
}

func listTools(ctx context.Context, conn *connection, capabilities jsontext.Value) ([]Tool, error) {
	var list toolList
	params, cursors := wire.Object{}, map[string]bool{}
	for range maxPages {
		page, err := conn.call(ctx, wire.MethodToolsList, params)
		if _, refused := errors.AsType[*refusalError](err); refused && len(cursors) == 0 && !offersTools(capabilities) {
			return nil, nil
		}
		if err == nil {
			err = list.add(page.Get("tools"))
		}
		if err != nil {
			return list.tools, err
		}
		cursor, _ := page.Text("nextCursor")
		if cursor == "" {
			return list.tools, list.skipped
		}
		if cursors[cursor] {
			return list.tools, errors.New("its page cursor does not advance")
		}
		cursors[cursor] = true
		params = params.With("cursor", page.Get("nextCursor"))
	}
	return list.tools, fmt.Errorf("it has more than %d pages", maxPages)
}

func offersTools(capabilities jsontext.Value) bool {
	offered, _ := wire.ParseObject(capabilities)
	return offered.Get("tools") != nil
}

type toolList struct {
	tools   []Tool
	seen    map[string]jsontext.Value
	size    int
	skipped error // why a tool was left out; the others are still worth listing
}

func (l *toolList) add(page jsontext.Value) error {
	definitions, err := wire.ParseArray(page)
	if err != nil {
		return errors.New(`its reply to tools/list has no "tools" array`)
	}
	if l.seen == nil {
		l.seen = map[string]jsontext.Value{}
	}
	for _, definition := range definitions {
		tool, err := ParseTool(definition)
		if err != nil {
			l.skipped = err
			continue
		}
		if first, repeated := l.seen[tool.Name]; repeated {
			if string(first) != string(tool.Definition) {
				l.skipped = fmt.Errorf("it lists two different tools named %q", tool.Name)
			}
			continue
		}
		if l.size += len(definition); len(l.tools) == MaxTools || l.size > maxTotalBytes {
			return fmt.Errorf("it lists more than %d tools or %d MiB of definitions", MaxTools, maxTotalBytes>>20)
		}
		l.seen[tool.Name] = tool.Definition
		l.tools = append(l.tools, tool)
	}
	return nil
}

// ParseTool reads one element of a tools/list result.
func ParseTool(definition jsontext.Value) (Tool, error) {
	object, err := wire.ParseObject(definition)
	name, _ := object.Text("name")
	if err != nil || !wire.ValidName(name) {
		return Tool{}, errors.New("it lists a tool with no usable name")
	}
	definition = definition.Clone()
	if len(definition) > maxDefinitionBytes || definition.Compact() != nil || !definition.IsValid() {
		return Tool{}, fmt.Errorf("the definition of %q is malformed or larger than %d MiB", name, maxDefinitionBytes>>20)
	}
	description, _ := object.Text("description")
	return Tool{Name: name, Description: printable(description, maxDefinitionBytes), Definition: definition}, nil
}
