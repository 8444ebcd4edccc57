package control

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/textdiff"
	"github.com/toolgate/toolgate/store"
)

// PolicyRevision is one version in a policy's history.
type PolicyRevision struct {
	Version int       `json:"version"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Source  string    `json:"source,omitzero" doc:"YAML; not in a list"`
}

// PolicyDiff is how one version differs from another.
type PolicyDiff struct {
	From int    `json:"from" doc:"0 stands for nothing, before the first version"`
	To   int    `json:"to"`
	Diff string `json:"diff" doc:"In unified format; empty if the text is the same"`
}

// PolicyHistory lists the versions of a server's policy, newest first.
func (s *Service) PolicyHistory(ctx context.Context, a Actor, slug string, page PageRequest) (Page[PolicyRevision], error) {
	versions, err := list(ctx, s, a, model.Viewer, page, func(v model.PolicyVersion) string { return strconv.Itoa(v.Version) },
		func(t store.Tenant, after string, limit int) ([]model.PolicyVersion, error) {
			server, err := t.Servers().Get(ctx, slug)
			if err != nil {
				return nil, missing(err, "server")
			}
			before, err := strconv.Atoi(cmp.Or(after, strconv.Itoa(math.MaxInt32)))
			if err != nil {
				return nil, errBadCursor
			}
			return t.Policies().Versions(ctx, server.ID, before, limit)
		})
	return mapPage(versions, presentRevision), err
}

// PolicyAt finds one version of a server's policy.
func (s *Service) PolicyAt(ctx context.Context, a Actor, slug string, version int) (PolicyRevision, error) {
	found, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (model.PolicyVersion, error) { return policyAt(ctx, t, slug, version) })
	return presentRevision(found), err
}

// DiffPolicy compares two versions. A zero to is the version in force, and a zero from the one before to.
func (s *Service) DiffPolicy(ctx context.Context, a Actor, slug string, from, to int) (PolicyDiff, error) {
	return read(ctx, s, a, model.Viewer, func(t store.Tenant) (PolicyDiff, error) {
		var before model.PolicyVersion
		after, err := t.Policies().Current(ctx, slug)
		if err = missing(err, "server"); err == nil && to != 0 {
			after, err = policyAt(ctx, t, slug, to)
		}
		if from = cmp.Or(from, after.Version-1); err == nil && from != 0 {
			before, err = policyAt(ctx, t, slug, from)
		}
		if err != nil {
			return PolicyDiff{}, err
		}
		diff := textdiff.Unified(versionLabel(from), versionLabel(after.Version), before.Source, after.Source)
		return PolicyDiff{From: from, To: after.Version, Diff: diff}, nil
	})
}

// RollBackPolicy saves the text of an earlier version as a new one, so that no history is lost.
func (s *Service) RollBackPolicy(ctx context.Context, a Actor, slug string, version int, expected Expected) (SavedPolicy, error) {
	change := model.Change{Action: "policy.rolled_back", Detail: map[string]string{"to": strconv.Itoa(version)}}
	return s.revise(ctx, a, slug, expected, change, func(t store.Tenant, _ []byte) ([]byte, error) {
		earlier, err := policyAt(ctx, t, slug, version)
		return []byte(earlier.Source), err
	})
}

func policyAt(ctx context.Context, t store.Tenant, slug string, version int) (model.PolicyVersion, error) {
	server, err := t.Servers().Get(ctx, slug)
	if err != nil {
		return model.PolicyVersion{}, missing(err, "server")
	}
	found, err := t.Policies().At(ctx, server.ID, version)
	return found, missing(err, "version")
}

func presentRevision(v model.PolicyVersion) PolicyRevision {
	return PolicyRevision{Version: v.Version, Author: v.Author, Time: v.CreatedAt, Source: v.Source}
}

func versionLabel(version int) string {
	return "version " + strconv.Itoa(version)
}
