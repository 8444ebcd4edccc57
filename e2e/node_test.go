package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// toolsPath is a path within the folder that make installs into.
func toolsPath(t testing.TB, path string) string {
	t.Helper()
	absolute, err := filepath.Abs(filepath.Join("..", ".tools", path))
	require.NoError(t, err)
	return absolute
}

// npmProgram returns the command line that runs a binary of a package in node/package.json.
func npmProgram(t testing.TB, bin string) []string {
	t.Helper()
	script, err := filepath.EvalSymlinks(toolsPath(t, "npm/node_modules/.bin/"+bin))
	require.NoError(t, err, "%s is not installed: run make test", bin)
	return []string{nodePath(t), script}
}

func nodePath(t testing.TB) string {
	t.Helper()
	// There is a Node among the tools only where the system's is too old.
	node, err := exec.LookPath(toolsPath(t, "node/bin/node"))
	if err != nil {
		node, err = exec.LookPath("node")
	}
	require.NoError(t, err, "Node is not installed: run make test")
	return node
}
