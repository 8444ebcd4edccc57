package agents

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/store"
)

// maxGlobs bounds the work of one request on a worker.
const maxGlobs = 32

var globPattern = regexp.MustCompile(`^[a-z0-9_*?-]{1,63}$`)

// grant replaces an agent's servers and toolsets, and returns the agent as it then stands.
func (s *Service) grant(ctx context.Context, t store.Tenant, was model.Agent, servers, toolsets []string) (model.Agent, error) {
	globs := slices.Compact(slices.Sorted(slices.Values(policy.NewPatterns(servers).Globs)))
	toolsets = slices.Compact(slices.Sorted(slices.Values(toolsets)))
	if err := cmp.Or(s.checkGlobs(ctx, was, globs), s.checkToolsets(ctx, t, was, toolsets)); err != nil {
		return was, err
	}
	if err := t.Agents().SetGrants(ctx, was.ID, servers); err != nil {
		return was, err
	}
	if err := t.Agents().SetReach(ctx, was.ID, globs, toolsets); err != nil {
		return was, err
	}
	agent, err := t.Agents().Get(ctx, was.Name)
	if err != nil {
		return agent, err
	}
	for _, slug := range servers {
		if !slices.Contains(agent.Servers, slug) {
			return agent, control.Invalid("servers", "there is no server %.64q", slug)
		}
	}
	return agent, nil
}

func (s *Service) checkGlobs(ctx context.Context, was model.Agent, globs []string) error {
	if len(globs) > maxGlobs {
		return control.Invalid("servers", "may have at most %d globs", maxGlobs)
	}
	for _, glob := range globs {
		if !globPattern.MatchString(glob) {
			return control.Invalid("servers", "%.64q can match no slug, which has only lower-case letters, digits, - and _", glob)
		}
	}
	if slices.ContainsFunc(globs, func(glob string) bool { return !slices.Contains(was.Servers, glob) }) {
		return control.RequireCurrentWorkers(ctx, s.workers, "a grant by glob")
	}
	return nil
}

// checkToolsets lets a toolset stay that has been deleted, since dropping the last would lift the restriction.
func (s *Service) checkToolsets(ctx context.Context, t store.Tenant, was model.Agent, toolsets []string) error {
	added := slices.DeleteFunc(slices.Clone(toolsets), func(slug string) bool { return slices.Contains(was.OnlyToolsets, slug) })
	for _, slug := range added {
		if _, err := t.Toolsets().Get(ctx, slug); err != nil {
			return control.Replace(err, model.ErrNotFound, control.Invalid("only_toolsets", "there is no toolset %.64q", slug))
		}
	}
	if len(added) > 0 {
		return control.RequireCurrentWorkers(ctx, s.workers, "only_toolsets")
	}
	return nil
}
