package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

const assetPath = "/assets/"

//go:embed assets
var assetFiles embed.FS

type assetFile struct {
	content []byte
	version string
}

// assets has each file by name, and all the style sheets, in order, as app.css.
var assets = sync.OnceValue(func() map[string]assetFile {
	contents := map[string][]byte{}
	paths, _ := fs.Glob(assetFiles, "assets/*") // embedded files always read
	for _, file := range paths {
		name := path.Base(file)
		if path.Ext(name) == ".css" {
			name = "app.css"
		}
		content, _ := assetFiles.ReadFile(file)
		contents[name] = append(contents[name], content...)
	}
	files := map[string]assetFile{}
	for name, content := range contents {
		files[name] = assetFile{content, fmt.Sprintf("%.6x", sha256.Sum256(content))}
	}
	return files
})

// asset returns a URL that changes whenever the file does.
func asset(name string) string {
	return assetPath + name + "?v=" + assets()[name].version
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, assetPath)
	file, found := assets()[name]
	if !found {
		http.NotFound(w, r)
		return
	}
	// During an upgrade another version's page may ask, and must not keep this file under its name.
	if r.URL.Query().Get("v") == file.version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(file.content))
}
