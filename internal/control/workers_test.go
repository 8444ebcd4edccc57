package control_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/policy"
)

// workersAt is a fleet whose oldest worker has this level. Zero stands for one that cannot be asked.
type workersAt policy.Level

func (w workersAt) LowestLevel(context.Context) (policy.Level, error) {
	if w == 0 {
		return 0, errors.New("no Redis")
	}
	return policy.Level(w), nil
}

func TestCheckWorkers(t *testing.T) {
	using := func(fields ...string) *policy.Policy { return &policy.Policy{NewFields: fields} }
	for name, c := range map[string]struct {
		workers        policy.Level
		draft, inForce *policy.Policy
		want           control.Code
	}{
		"nothing new, older worker":   {policy.FirstLevel, using(), using("a"), ""},
		"nothing new, no Redis":       {0, using(), using(), ""},
		"new field, current workers":  {policy.CurrentLevel, using("a"), using(), ""},
		"new field, older worker":     {policy.FirstLevel, using("a"), using(), control.CodeConflict},
		"same field, older worker":    {policy.FirstLevel, using("a"), using("a"), control.CodeConflict},
		"one more field, no Redis":    {0, using("a", "b"), using("b"), control.CodeUnavailable},
		"no further fields, no Redis": {0, using("b"), using("a", "b"), ""},
	} {
		var got control.Code
		if refusal, ok := errors.AsType[*control.Error](control.CheckWorkers(t.Context(), workersAt(c.workers), c.draft, c.inForce)); ok {
			got = refusal.Code
			assert.Contains(t, refusal.Message, `would not enforce "a"`, name)
		}
		assert.Equal(t, c.want, got, name)
	}
}
