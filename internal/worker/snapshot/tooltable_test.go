package snapshot

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
)

func TestAToolTableAnswersAsAMapWould(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("aAé_")), 0, 3, -1) // few enough that they repeat and overlap
	tool := rapid.Custom(func(t *rapid.T) model.ToolConfig {
		return model.ToolConfig{
			Name: word.Draw(t, "name"), Category: word.Draw(t, "category"), Severity: word.Draw(t, "severity"),
			Hash: word.Draw(t, "hash"), Accepted: word.Draw(t, "accepted"), Gone: rapid.Bool().Draw(t, "gone"),
		}
	})
	testenv.Property(t, func(t *rapid.T) {
		tools := rapid.SliceOfDistinct(tool, func(tool model.ToolConfig) string { return tool.Name }).Draw(t, "tools")
		table, byName, names := newToolTable(tools), map[string]model.ToolConfig{}, rapid.SliceOf(word).Draw(t, "others")
		for _, tool := range tools {
			byName[tool.Name], names = tool, append(names, tool.Name)
		}
		for _, name := range names {
			want, exists := byName[name]
			got, known := table.find(name)
			require.Equal(t, exists, known, name)
			require.Equal(t, want, got)
		}
	})
}
