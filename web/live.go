package web

import (
	"crypto/sha256"
	"fmt"

	"github.com/a-h/templ"
)

// seenHeader carries the digest of the content that a live region shows.
const seenHeader = "Toolgate-Seen"

// showLive is show for a page with a part that keeps itself up to date. That part asks for the same URL
// again, and gets only itself, and only if it has changed.
func (v *visit) showLive(title string, part templ.Component, page func(part templ.Component) templ.Component) error {
	html, err := templ.ToGoHTML(v.ctx, part)
	if err != nil {
		return err
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(html)))
	region := liveRegion(v.r.URL.RequestURI(), digest, templ.Raw(html))
	switch v.r.Header.Get(seenHeader) {
	case "":
		return v.show(title, title, page(region))
	case digest:
		return v.unchanged()
	default:
		return v.send(region)
	}
}

func (v *visit) polling() bool { return v.r.Header.Get(seenHeader) != "" }
