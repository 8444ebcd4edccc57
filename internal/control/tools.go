package control

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/discover"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

const scanTimeout = 10 * time.Second

// Tool is a scanned tool. All of it is the server's own claim.
type Tool struct {
	model.Tool
	InputSchema jsontext.Value `json:"input_schema,omitzero"`
}

// Tools lists a server's tools by name.
func (s *Service) Tools(ctx context.Context, a Actor, slug string, page PageRequest) (Page[Tool], error) {
	tools, err := list(ctx, s, a, model.Viewer, page, func(tool model.Tool) string { return tool.Name },
		func(t store.Tenant, ctx context.Context, after string, limit int) ([]model.Tool, error) {
			server, err := t.Server(ctx, slug)
			if err != nil {
				return nil, missing(err, "server")
			}
			return t.Tools(ctx, server.ID, after, limit)
		})
	return mapPage(tools, presentTool), err
}

func presentTool(tool model.Tool) Tool {
	var parts struct {
		InputSchema jsontext.Value `json:"inputSchema"`
	}
	if json.Unmarshal(tool.Definition, &parts) != nil {
		return Tool{Tool: tool}
	}
	return Tool{Tool: tool, InputSchema: parts.InputSchema}
}

func (s *Service) scan(ctx context.Context, target upstream.Target) (_ store.Findings, transport string) {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	result := s.scanner.Scan(ctx, target)

	findings := store.Findings{Status: string(result.Status), Error: result.Error, Complete: result.Status == discover.OK}
	if result.Status != discover.Failed {
		findings.Profile = &model.Profile{
			Name: result.ServerName, Version: result.ServerVersion,
			ProtocolVersion: result.ProtocolVersion, Capabilities: result.Capabilities,
		}
	}
	for _, tool := range result.Tools {
		findings.Tools = append(findings.Tools, model.Tool{Name: tool.Name, Description: tool.Description, Definition: tool.Definition})
	}
	return findings, result.Transport
}
