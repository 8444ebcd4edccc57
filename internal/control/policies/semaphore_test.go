package policies

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

func TestAnOrganisationWaitsOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heavy semaphore
		take := func(org uuid.UUID) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return heavy.acquire(ctx, org)
		}
		org := uuid.New()
		done, err := take(org)
		require.NoError(t, err)
		_, err = take(uuid.New())
		require.NoError(t, err)
		_, err = take(org)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		time.AfterFunc(time.Second, done)
		_, err = take(org)
		require.NoError(t, err)
	})
}
