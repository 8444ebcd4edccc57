package web

import (
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	keyPlaceholder = "tga_YOUR_KEY"
	noSuchTool     = "toolgate_hello"
)

// clientSetup is how to point one MCP client at a proxy URL. What stands between « and » is left out where it logs in with OAuth.
type clientSetup struct {
	name, where, text string
}

var keyOnlyPart = regexp.MustCompile(`«([^»]*)»`)

var clientSetups = []clientSetup{
	{"Claude Code", "Run this in your project.", `claude mcp add --transport http <name> \
  <url>« \
  --header "Authorization: Bearer <key>"»`},
	{"Claude Desktop", "Add this to claude_desktop_config.json and restart the app. It needs Node, for the third-party mcp-remote.", `{
  "mcpServers": {
    "<name>": {
      "command": "npx",
      "args": [
        "-y", "mcp-remote@0.15.1", "<url>",<http>
        "--transport", "http-only"«,
        "--header", "Authorization:${TOOLGATE_AUTHORIZATION}"»
      ]«,
      "env": {"TOOLGATE_AUTHORIZATION": "Bearer <key>"}»
    }
  }
}`},
	{"Cursor", "Add this to ~/.cursor/mcp.json.", `{
  "mcpServers": {
    "<name>": {
      "url": "<url>"«,
      "headers": {"Authorization": "Bearer <key>"}»
    }
  }
}`},
	{"VS Code", "Run “MCP: Open User Configuration”, and add this.", `{
  "servers": {
    "<name>": {
      "type": "http",
      "url": "<url>"«,
      "headers": {"Authorization": "Bearer <key>"}»
    }
  }
}`},
	{"Codex", "Add this to ~/.codex/config.toml.", `[mcp_servers.<name>]
url = "<url>"«
http_headers = { Authorization = "Bearer <key>" }»`},
	{"Gemini CLI", "Run this. Gemini CLI connects only in a folder that you have trusted.", `gemini mcp add --scope user --transport http <name> \
  <url>« \
  --header "Authorization: Bearer <key>"»`},
	{"Inspector", "Run this to list the tools that the agent sees. It needs Node.", `npx -y @modelcontextprotocol/inspector@2.19.0 --cli \
  <url> \
  --transport http --method tools/list« \
  --header "Authorization: Bearer <key>"»`},
	{"curl", "Paste this to make one harmless call, then find it in Activity.", `curl <url> \
  -H 'Authorization: Bearer <key>' \
  -H 'Content-Type: application/json' \
  -H 'Accept: application/json, text/event-stream' \
  -d <call>`},
}

// setupsFor leaves out the one that makes a call, if there is no tool to name.
func setupsFor(target clientTarget) []clientSetup {
	return slices.DeleteFunc(slices.Clone(clientSetups), func(c clientSetup) bool { return target.tool == "" && strings.Contains(c.text, "<call>") })
}

// snippet is for OAuth if key is empty.
func (c clientSetup) snippet(target clientTarget, key string) string {
	text, allowHTTP := keyOnlyPart.ReplaceAllString(c.text, "$1"), ""
	if key == "" {
		text = keyOnlyPart.ReplaceAllString(c.text, "")
	}
	if strings.HasPrefix(target.url, "http://") {
		allowHTTP = ` "--allow-http",`
	}
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":` + string(wire.Quote(target.tool)) + `}}`
	return strings.NewReplacer("<name>", target.name, "<url>", target.url, "<key>", key, "<http>", allowHTTP, "<call>", shellWord(call)).Replace(text)
}

// harmlessTool names a plain read that needs no arguments, or else a tool that does not exist.
func harmlessTool(tools []records.Tool) string {
	for _, tool := range tools {
		plainRead := tool.Category == risk.Read && tool.Severity == risk.Low && tool.Status == model.Accepted && len(tool.Warnings) == 0
		if plainRead && !slices.ContainsFunc(parametersOf(tool.InputSchema), func(p parameter) bool { return p.required }) {
			return tool.Name
		}
	}
	return noSuchTool
}
