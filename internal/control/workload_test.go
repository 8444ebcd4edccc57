package control

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestOneAccountsOrganisationsCannotFillTheWorkload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		workload, greedy := NewWorkload(), uuid.New()
		begin := func(account uuid.UUID) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err := workload.Begin(ctx, account, uuid.New(), model.Viewer)
			return err
		}
		for range 20 {
			_ = begin(greedy)
		}
		assert.ErrorIs(t, begin(greedy), errBusy)
		assert.NoError(t, begin(uuid.New()))
		_, err := workload.Begin(t.Context(), greedy, uuid.New(), model.Admin)
		assert.NoError(t, err, "its reads do not delay its edits")
	})
}
