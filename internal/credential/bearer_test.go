package credential

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/model"
)

// issuer renews tokens that last an hour and are due after 45 minutes.
type issuer struct {
	takes    time.Duration
	fails    error
	renewals atomic.Int32
}

func hourToken(number int32) model.AccessToken {
	return model.AccessToken{Value: "token-" + strconv.Itoa(int(number)), RenewAt: time.Now().Add(45 * time.Minute), ExpiresAt: time.Now().Add(time.Hour)}
}

func (i *issuer) bearer() *Bearer {
	return NewBearer(hourToken(0), func(ctx context.Context, _ string) (model.AccessToken, error) {
		number := i.renewals.Add(1)
		time.Sleep(i.takes)
		if ctx.Err() != nil {
			return model.AccessToken{}, ctx.Err()
		}
		return hourToken(number), i.fails
	})
}

func expectToken(t *testing.T, b *Bearer, want string) {
	t.Helper()
	got, err := b.Token(t.Context())
	assert.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestBearerRenewsOnceBeforeExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &issuer{takes: time.Second}
		b := source.bearer()
		time.Sleep(44 * time.Minute)
		expectToken(t, b, "token-0")
		time.Sleep(2 * time.Minute)
		var calls sync.WaitGroup
		for range 20 {
			calls.Go(func() { expectToken(t, b, "token-1") })
		}
		calls.Wait()
		assert.EqualValues(t, 1, source.renewals.Load())
		assert.Equal(t, `["***","***","***"]`, string(b.mask([]byte(`["token-0","token-1","token\u002d1"]`))))
		assert.Equal(t, `["***"]`, string(b.mask([]byte(`["token\u002d1"]`))))
	})
}

func TestBearerUsesAValidTokenWhileRenewalsFail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &issuer{takes: 10 * time.Second, fails: errors.New("down")}
		b := source.bearer()
		time.Sleep(46 * time.Minute)
		began := time.Now()
		expectToken(t, b, "token-0")
		expectToken(t, b, "token-0")
		assert.Equal(t, earlyRenewalWait, time.Since(began), "the wait counts from the renewal's start")

		time.Sleep(time.Hour)
		for range 5 {
			_, err := b.Token(t.Context())
			assert.Equal(t, source.fails, err)
		}
		assert.EqualValues(t, 2, source.renewals.Load(), "a failure is followed by a pause")
	})
}

func TestBearerFinishesARenewalWhoseCallerLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := (&issuer{takes: 5 * time.Second}).bearer()
		time.Sleep(2 * time.Hour)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := b.Token(ctx)
		require.ErrorIs(t, err, errNotRenewed)
		expectToken(t, b, "token-1")
	})
}

func TestBearerRenewsARefusedTokenButNotAtEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := new(issuer).bearer()
		b.Refuse("token-0")
		expectToken(t, b, "token-1")
		b.Refuse("token-1")
		expectToken(t, b, "token-1")
		time.Sleep(2 * RenewalPause)
		b.Refuse("token-0") // a slow call's
		expectToken(t, b, "token-1")
		b.Refuse("token-1")
		expectToken(t, b, "token-2")
	})
}
