package e2e

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestToolsFiles(t *testing.T) {
	t.Parallel()
	const first = "{\"tools\": [\r\n  {\"name\": \"list_notes\", \"description\": null},\r\n"
	org := newStack(t, 0).signUp(t)
	for name, c := range map[string]struct {
		text   string
		status int
		says   string
	}{
		"a page":          {`{"result":{"tools":[{"name":"a"}],"nextCursor":"2"}}`, 0, "only one page"},
		"trailing comma":  {first + "]}", 1, "line 2, column 46: JSON allows no trailing comma"},
		"in an object":    {first + `  {"name": "b",}]}`, 1, "line 3, column 15: JSON allows no trailing comma"},
		"Latin-1":         {first + "  {\"name\": \"b\", \"description\": \"caf\xe9\"}]}", 1, "line 3, column 36: the byte 0xE9 is not UTF-8"},
		"a comment":       {first + "  // more\n]}", 1, "line 3, column 3: JSON allows no comments"},
		"a repeated key":  {first + `  {"name": "b", "name": "c"}]}`, 1, "line 3, column 17: the key"},
		"cut short":       {first + `  {"name": "b"`, 1, "the JSON is cut short"},
		"two values":      {"[]\n[]", 1, "line 2, column 1: more text follows"},
		"a nameless tool": {first + `  null]}`, 1, "line 3, column 3: it lists a tool with no usable name"},
		"nothing":         {"\n", 1, "it is empty"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			file, rules := writeFile(t, filepath.Join(dir, "tools.json"), c.text), writeFile(t, filepath.Join(dir, "policy.yaml"), "default: allow")
			scan := start(t, nil, toolgate(t), "scan", "--tools", file)
			assert.Equal(t, c.status, scan.wait())
			assert.Contains(t, scan.output(), c.says)
			check := start(t, nil, toolgate(t), "policy", "check", rules, "--tools", file)
			assert.Equal(t, 1, check.wait())
			assert.Contains(t, check.output(), c.says)
			assert.Contains(t, org.in(t).rest(http.MethodPost, "/classify", c.text).body, c.says)
		})
	}

	t.Run("null and a clash are whole lists", func(t *testing.T) {
		for text, says := range map[string]string{`{"tools":null,"nextCursor":null}`: `"tools": []`, clashingTools: `"kind": "name_clash"`} {
			scan := start(t, nil, toolgate(t), "scan", "--json", "--tools", writeFile(t, filepath.Join(t.TempDir(), "tools.json"), text))
			assert.Zero(t, scan.wait())
			assert.Contains(t, scan.output(), says)
			assert.NotContains(t, scan.output(), "incomplete")
		}
	})
}
