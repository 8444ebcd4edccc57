package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	markdownLink = regexp.MustCompile(`\]\(([^):]+)\)`) // one with a colon leads to another site
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	manualPath   = regexp.MustCompile(`(?:\s|"|\.\./|\)/)(docs/[\w/.#-]*\w)`)
)

func TestEveryLinkToTheManualResolves(t *testing.T) {
	var fromPages, fromSource int
	require.NoError(t, filepath.WalkDir("..", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".tools", ".toolgate", "bin", "node_modules", "testdata"}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular():
		case filepath.Ext(file) == ".md":
			for _, link := range markdownLink.FindAllStringSubmatch(prose(t, file), -1) {
				assertResolves(t, file, filepath.Dir(file), link[1])
				fromPages++
			}
		default:
			for _, path := range manualPath.FindAllStringSubmatch(readFile(t, file), -1) {
				assertResolves(t, file, "..", path[1])
				fromSource++
			}
		}
		return nil
	}))
	assert.Positive(t, fromPages)
	assert.Positive(t, fromSource)
}

// assertResolves checks a link that stands in file and is relative to dir.
func assertResolves(t *testing.T, file, dir, link string) {
	t.Helper()
	path, anchor, hasAnchor := strings.Cut(link, "#")
	target := file
	if path != "" {
		target = filepath.Join(dir, path)
	}
	_, err := os.Stat(target)
	if assert.NoError(t, err, "%s links to %s", file, link) && hasAnchor {
		assert.Contains(t, anchors(t, target), anchor, "%s links to %s", file, link)
	}
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	for _, title := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return names
}

func prose(t *testing.T, page string) string {
	return codeBlock.ReplaceAllString(readFile(t, page), "")
}
