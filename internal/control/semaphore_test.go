package control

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
		heavy := NewSemaphore(1, 8)
		take := func(org uuid.UUID) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return heavy.Acquire(ctx, org)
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

func TestAllOrganisationsTogetherAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		heavy := NewSemaphore(1, 1)
		done, err := heavy.Acquire(t.Context(), uuid.New())
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err = heavy.Acquire(ctx, uuid.New())
		require.ErrorIs(t, err, context.DeadlineExceeded)
		done()
		require.Empty(t, heavy.tenants)
	})
}
