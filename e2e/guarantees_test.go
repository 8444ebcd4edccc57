package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryGuaranteeNamesTestsThatExist(t *testing.T) {
	page, err := os.ReadFile("../docs/develop/guarantees.md")
	require.NoError(t, err)
	declares := func(pkg, test string) bool {
		files, err := filepath.Glob(filepath.Join("..", pkg, "*_test.go"))
		require.NoError(t, err)
		for _, file := range files {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			if strings.Contains(string(source), "\nfunc "+test+"(") {
				return true
			}
		}
		return false
	}

	promises := regexp.MustCompile(`(?m)^\| (.+) \|(.*)\|$`).FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, promises)
	for _, promise := range promises {
		if promise[1] == "Promise" {
			continue
		}
		for name := range strings.SplitSeq(promise[2], ",") {
			pkg, test, _ := strings.Cut(strings.Trim(name, " `"), ".")
			assert.True(t, declares(pkg, test), "%q names %q, which is no test", promise[1], name)
		}
	}
}
