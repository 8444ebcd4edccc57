package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func score(t *testing.T, lines string, flags ...string) (string, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "tools.jsonl")
	require.NoError(t, os.WriteFile(file, []byte(lines), 0o600))
	var out strings.Builder
	err := run(append(flags, file), &out)
	return out.String(), err
}

// Server a is on the tuning side, and e is held out. With its annotations, get_mail would be a write.
const tools = `{"server":"a","name":"get_note","annotations":{"readOnlyHint":true}}
{"server":"a","name":"get_mail","annotations":{"readOnlyHint":false}}
{"server":"a","name":"delete_note","annotations":{}}
{"server":"a","name":"widget","annotations":{"readOnlyHint":true}}

{"server":"e","name":"get_ticket","annotations":{"readOnlyHint":false}}
`

func TestScoresWithoutAnnotations(t *testing.T) {
	out, err := score(t, tools, "-side", "tuning")
	require.NoError(t, err)
	assert.Equal(t, `tuning
  read or not, right:         50.0% (2 of 4)
  state-changing called read: 50.0% (1 of 2)
  unknown:                    25.0% (1 of 4)
  warnings:                   []
`, out)
}

func TestListsNoHeldOutError(t *testing.T) {
	out, err := score(t, tools, "-errors")
	require.NoError(t, err)
	assert.Contains(t, out, "get_mail")
	assert.Contains(t, out, "held-out\n  read or not, right:         0.0% (0 of 1)")
	assert.NotContains(t, out, "get_ticket")
}

func TestRefusesBadInput(t *testing.T) {
	_, err := score(t, tools+"{")
	assert.ErrorContains(t, err, "line 7")
	_, err = score(t, `{"name":"get_note"}`)
	assert.ErrorContains(t, err, "line 1: annotations")
	_, err = score(t, tools, "-side", "left")
	assert.ErrorContains(t, err, "usage")
}
