package control

import (
	"context"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy"
)

const maxNamedFields = 5

// Workers knows how much of the policy format the running workers enforce.
type Workers interface {
	// LowestLevel is policy.CurrentLevel if no worker is running.
	LowestLevel(ctx context.Context) (policy.Level, error)
}

// CheckWorkers refuses a draft that a running worker would not enforce in full. If the workers cannot be asked, it
// refuses only a draft that adds a newer field to those of the policy in force, so that an outage stops no other edit.
func CheckWorkers(ctx context.Context, workers Workers, draft, inForce *policy.Policy) error {
	if draft.Level() == policy.FirstLevel {
		return nil
	}
	switch level, err := workers.LowestLevel(ctx); {
	case err != nil:
		added := slices.DeleteFunc(slices.Clone(draft.NewFields), func(field string) bool {
			_, found := slices.BinarySearch(inForce.NewFields, field)
			return found
		})
		if len(added) > 0 {
			return Refuse(CodeUnavailable, "The policy was not saved: a worker of an older release would not enforce %s, "+
				"and Toolgate cannot reach Redis to see whether one is running. Try again later.", nameFields(added))
		}
	case level < draft.Level():
		return Refuse(CodeConflict, "The policy was not saved: a worker of an older release is running, and would not enforce %s. "+
			"Upgrade or stop every such worker, then save it again.", nameFields(draft.NewFields))
	}
	return nil
}

// RequireCurrentWorkers refuses a feature while a worker runs that would ignore it, or while that cannot be told.
func RequireCurrentWorkers(ctx context.Context, workers Workers, feature string) error {
	switch level, err := workers.LowestLevel(ctx); {
	case err != nil:
		return Refuse(CodeUnavailable, "Nothing was saved: a worker of an older release would ignore %s, "+
			"and Toolgate cannot reach Redis to see whether one is running. Try again later.", feature)
	case level < policy.CurrentLevel:
		return Refuse(CodeConflict, "Nothing was saved: a worker of an older release is running, and would ignore %s. "+
			"Upgrade or stop every such worker, then save it again.", feature)
	}
	return nil
}

func nameFields(fields []string) string {
	if len(fields) > maxNamedFields {
		return nameFields(fields[:maxNamedFields]) + " and more"
	}
	return `"` + strings.Join(fields, `", "`) + `"`
}
