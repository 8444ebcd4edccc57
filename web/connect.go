package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/wire"
)

const keyPlaceholder = "tga_YOUR_KEY"

func (v *visit) connectPage() error {
	d, dossierErr := v.dossier()
	agents, err := everything(v, v.Control.Agents)
	if err := cmp.Or(dossierErr, err); err != nil {
		return err
	}
	granted := slices.DeleteFunc(agents, func(agent model.Agent) bool { return !slices.Contains(agent.Servers, v.slug()) })
	return v.showTab(d.Server, "Connect", connectTab(v, d, granted))
}

// client is how to point one MCP client at a server.
type client struct {
	name, where, text string
}

var clients = []client{
	{"Claude Code", "Run this in your project.", `claude mcp add --transport http <name> \
  <url> \
  --header "Authorization: Bearer <key>"`},
	{"Claude Desktop", "Add this to claude_desktop_config.json and restart the app. It needs Node, for the third-party mcp-remote.", `{
  "mcpServers": {
    "<name>": {
      "command": "npx",
      "args": [
        "-y", "mcp-remote@0.15.1", "<url>",
        "--transport", "http-only",<http>
        "--header", "Authorization:${TOOLGATE_AUTHORIZATION}"
      ],
      "env": {"TOOLGATE_AUTHORIZATION": "Bearer <key>"}
    }
  }
}`},
	{"Cursor", "Add this to ~/.cursor/mcp.json.", `{
  "mcpServers": {
    "<name>": {
      "url": "<url>",
      "headers": {"Authorization": "Bearer <key>"}
    }
  }
}`},
	{"VS Code", "Run “MCP: Open User Configuration”, and add this.", `{
  "servers": {
    "<name>": {
      "type": "http",
      "url": "<url>",
      "headers": {"Authorization": "Bearer <key>"}
    }
  }
}`},
	{"Codex", "Add this to ~/.codex/config.toml.", `[mcp_servers.<name>]
url = "<url>"
http_headers = { Authorization = "Bearer <key>" }`},
	{"curl", "Paste this to make one harmless call, then find it in Activity.", `curl <url> \
  -H 'Authorization: Bearer <key>' \
  -H 'Content-Type: application/json' \
  -H 'Accept: application/json, text/event-stream' \
  -d <call>`},
}

func (c client) snippet(d control.Dossier, key string) string {
	allowHTTP := ""
	if strings.HasPrefix(d.Server.ProxyURL, "http://") {
		allowHTTP = ` "--allow-http",`
	}
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":` + string(wire.Quote(harmlessTool(d.Tools))) + `}}`
	return strings.NewReplacer("<name>", d.Server.Slug, "<url>", d.Server.ProxyURL, "<key>", key, "<http>", allowHTTP, "<call>", shellWord(call)).Replace(c.text)
}

// harmlessTool names a plain read that needs no arguments, or else a tool that does not exist.
func harmlessTool(tools []control.Tool) string {
	for _, tool := range tools {
		plainRead := tool.Category == risk.Read && tool.Severity == risk.Low && tool.Status == model.Accepted && len(tool.Warnings) == 0
		if plainRead && !slices.ContainsFunc(parametersOf(tool.InputSchema), func(p parameter) bool { return p.required }) {
			return tool.Name
		}
	}
	return "toolgate_hello"
}
