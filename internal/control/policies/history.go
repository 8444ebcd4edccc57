package policies

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"github.com/toolgate/toolgate/internal/control"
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

// History lists the versions of a policy, newest first.
func (s *Service) History(ctx context.Context, a control.Actor, slug string, page control.PageRequest) (control.Page[PolicyRevision], error) {
	found, err := control.List(ctx, s.store, a, model.Viewer, page, func(v model.PolicyVersion) string { return strconv.Itoa(v.Version) },
		func(t store.Tenant, after string, limit int) ([]model.PolicyVersion, error) {
			_, stored, err := findPolicy(ctx, t, slug)
			if err != nil {
				return nil, err
			}
			before, err := strconv.Atoi(cmp.Or(after, strconv.Itoa(math.MaxInt32)))
			if err != nil {
				return nil, control.ErrBadCursor
			}
			return stored.before(ctx, before, limit)
		})
	return control.MapPage(found, presentRevision), err
}

// At finds one version of a policy.
func (s *Service) At(ctx context.Context, a control.Actor, slug string, version int) (PolicyRevision, error) {
	found, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (model.PolicyVersion, error) { return policyAt(ctx, t, slug, version) })
	return presentRevision(found), err
}

// Diff compares two versions. A zero to is the version in force, and a zero from the one before to.
func (s *Service) Diff(ctx context.Context, a control.Actor, slug string, from, to int) (PolicyDiff, error) {
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (PolicyDiff, error) {
		var before model.PolicyVersion
		after, stored, err := findPolicy(ctx, t, slug)
		if err == nil && to != 0 {
			after, err = policyAt(ctx, t, slug, to)
		}
		switch {
		case err != nil:
		case from != 0:
			before, err = policyAt(ctx, t, slug, from)
		default:
			// The first version has none before it.
			before, err = stored.at(ctx, after.Version-1)
			from, err = before.Version, control.IgnoreNotFound(err)
		}
		if err != nil {
			return PolicyDiff{}, err
		}
		diff := textdiff.Unified(versionLabel(from), versionLabel(after.Version), before.Source, after.Source)
		return PolicyDiff{From: from, To: after.Version, Diff: diff}, nil
	})
}

// RollBack saves the text of an earlier version as a new one, so that no history is lost.
func (s *Service) RollBack(ctx context.Context, a control.Actor, slug string, version int, expected Expected) (SavedPolicy, error) {
	change := model.Change{Action: "policy.rolled_back", Detail: map[string]string{"to": strconv.Itoa(version)}}
	return s.revise(ctx, a, slug, expected, change, func(t store.Tenant, _ baseline) ([]byte, error) {
		earlier, err := policyAt(ctx, t, slug, version)
		return []byte(earlier.Source), err
	})
}

func policyAt(ctx context.Context, t store.Tenant, slug string, version int) (model.PolicyVersion, error) {
	_, stored, err := findPolicy(ctx, t, slug)
	if err != nil {
		return model.PolicyVersion{}, err
	}
	found, err := stored.at(ctx, version)
	return found, control.Missing(err, "version")
}

func presentRevision(v model.PolicyVersion) PolicyRevision {
	return PolicyRevision{Version: v.Version, Author: v.Author, Time: v.CreatedAt, Source: v.Source}
}

func versionLabel(version int) string {
	return "version " + strconv.Itoa(version)
}
