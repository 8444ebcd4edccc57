package policies

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/store"
)

// lastStartingVersion is that of a server which was registered while down: its first complete scan writes a second.
const lastStartingVersion = 2

// Convert replaces a starting policy that names each tool, and that nobody has edited, with policy.Starting.
func (s *Service) Convert(ctx context.Context, a control.Actor, slug string, expected Expected) (SavedPolicy, error) {
	change := model.Change{Action: "policy.converted", Detail: map[string]string{}}
	return s.revise(ctx, a, slug, expected, change, func(t store.Tenant, now baseline) ([]byte, error) {
		switch ok, err := now.convertible(ctx, t); {
		case err != nil:
			return nil, err
		case now.rules.Recommends:
			return nil, control.Refuse(control.CodeConflict, `The policy has "default: recommended" already.`)
		case !ok:
			return nil, control.Refuse(control.CodeConflict,
				`The policy has been edited, and converting it would lose the edits. Set "default: recommended" in it, and remove the rules that you did not write.`)
		}
		return []byte(policy.Starting), nil
	})
}

// convertible reports whether the text in force is one that Toolgate wrote out tool by tool, even if a rollback brought it back.
func (now baseline) convertible(ctx context.Context, t store.Tenant) (bool, error) {
	if now.rules.Recommends {
		return false, nil
	}
	for version := 1; version <= min(now.Version, lastStartingVersion); version++ {
		starting, err := t.Policies().At(ctx, now.ServerID, version)
		if err = control.IgnoreNotFound(err); err != nil {
			return false, err
		}
		if starting.Author == model.Toolgate.Actor && starting.Source == now.Source {
			return true, nil
		}
	}
	return false, nil
}
