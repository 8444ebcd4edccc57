package web

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/issuers"
	"github.com/toolgate/toolgate/internal/model"
)

// issuerHandlers serves the workloads on an agent's page.
type issuerHandlers struct {
	issuers *issuers.Service
}

func (h issuerHandlers) routes(mux router) {
	const path = orgPath + "/agents/{name}/issuers"
	mux.post(model.Admin, path, h.createIssuer)
	mux.post(model.Admin, path+"/{id}/delete", h.deleteIssuer)
}

// workloads is an agent's entries, and the audience that their tokens need.
type workloads struct {
	entries  []issuers.IssuerEntry
	audience string
}

func (h issuerHandlers) workloadsOf(r *request, agent string) (workloads, error) {
	entries, err := listAll(r, func(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[issuers.IssuerEntry], error) {
		return h.issuers.List(ctx, a, agent, page)
	})
	return workloads{entries, h.issuers.Audience(r.actor)}, err
}

func (h issuerHandlers) createIssuer(r *request) error {
	claims, err := parseClaims(r.form.lines("claims"))
	if err != nil {
		return err
	}
	_, err = h.issuers.Create(r.ctx, r.actor, issuers.NewIssuer{
		URL: r.form.text("issuer"), Agent: r.param("name"), Claims: claims, CACertificate: strings.TrimSpace(r.form.lines("ca_certificate")),
	})
	return r.done(err, r.at("agents", r.param("name")), "Saved.")
}

func (h issuerHandlers) deleteIssuer(r *request) error {
	return r.done(h.issuers.Delete(r.ctx, r.actor, r.param("id")), r.at("agents", r.param("name")), "Those workloads' tokens are no longer taken.")
}

// parseClaims reads lines of the form name = glob.
func parseClaims(text string) (map[string]string, error) {
	claims := map[string]string{}
	for line := range strings.Lines(text) {
		name, glob, found := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		switch _, repeated := claims[name]; {
		case name == "" && !found:
		case !found:
			return nil, control.Invalid("claims", "must be one on each line, as in repository = acme/shop")
		case repeated:
			return nil, control.Invalid("claims", "name %.64q twice; add the workload once for each value", name)
		default:
			claims[name] = strings.TrimSpace(glob)
		}
	}
	return claims, nil
}

func claimLines(claims map[string]string) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(claims)) {
		lines = append(lines, name+" = "+claims[name])
	}
	return lines
}
