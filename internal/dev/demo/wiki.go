package demo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const wikiSlug = "wiki"

type wiki struct {
	pages map[string]string // by title
}

type pageQuery struct {
	Query string `json:"query" jsonschema:"text to look for, in any letter case"`
}

type pageRef struct {
	Title string `json:"title" jsonschema:"the page's title, such as Backups"`
}

type page struct {
	pageRef
	Text string `json:"text" jsonschema:"the whole text of the page"`
}

func newWiki() http.Handler {
	sim := newSimulator(wikiSlug, "Wiki", "This wiki is simulated. Its pages are reset when the server restarts.", &wiki{map[string]string{
		"Backups":      "Every VM is backed up each night. Open a ticket in the ops queue if a backup fails.",
		"Cloud access": "Production is in the account acme-prod. Deploy with the key AKIA" + rand.Text()[:16] + ".", // made up, in the form of an AWS key
		"Upgrades":     "Take a snapshot named before-upgrade first. A rollback needs a person's approval.",
	}})
	addTool(sim, "search_pages", "Find the titles of the pages that hold some text.", (*wiki).search)
	addTool(sim, "read_page", "Read one page.", (*wiki).read)
	addTool(sim, "update_page", "Set a page's text, and create the page if there is none.", (*wiki).update)
	addTool(sim, "delete_page", "Permanently delete a page.", (*wiki).delete)
	return sim.handler()
}

func (w *wiki) search(in pageQuery) (list[string], error) {
	found := list[string]{[]string{}}
	for _, title := range slices.Sorted(maps.Keys(w.pages)) {
		if strings.Contains(strings.ToLower(title+"\n"+w.pages[title]), strings.ToLower(in.Query)) {
			found.Items = append(found.Items, title)
		}
	}
	return found, nil
}

func (w *wiki) read(in pageRef) (page, error) {
	text, found := w.pages[in.Title]
	if !found {
		return page{}, fmt.Errorf("there is no page %q", in.Title)
	}
	return page{in, text}, nil
}

func (w *wiki) update(in page) (page, error) {
	if in.Title == "" {
		return page{}, errors.New("a page needs a title")
	}
	w.pages[in.Title] = in.Text
	return in, nil
}

func (w *wiki) delete(in pageRef) (page, error) {
	gone, err := w.read(in)
	delete(w.pages, in.Title)
	return gone, err
}
