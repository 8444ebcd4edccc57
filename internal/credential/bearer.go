package credential

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/toolgate/toolgate/internal/model"
)

const (
	// earlyRenewalWait is how long after a renewal began requests wait for it though their token is still valid.
	// They wait at all because some authorization servers end the old token as they issue the new.
	earlyRenewalWait = 2 * time.Second
	// RenewalPause parts a renewal that failed, or that a refusal caused, from the next.
	RenewalPause = 3 * time.Second
)

// ErrDisconnected is what a personal token's renewal returns if only its person can get another.
var ErrDisconnected = errors.New("your own account there must be connected again")

var (
	errNotRenewed  = errors.New("its OAuth token was not renewed in time")
	errNotAccepted = errors.New("it does not accept even a new OAuth token; if that lasts, it must be connected again")
)

// Renew returns the best token to be had in place of refused, which may be empty.
// It must end by itself. Agents see its error, which is a clause about the server.
type Renew func(ctx context.Context, refused string) (model.AccessToken, error)

// Bearer holds a server's OAuth token in memory, and has it renewed when it is due.
type Bearer struct {
	renew Renew

	mu       sync.Mutex
	token    model.AccessToken
	refused  bool
	masker   masker        // hides token and the one before it
	renewing chan struct{} // closed when the renewal in progress ends
	began    time.Time     // of the latest renewal
	paused   time.Time     // no renewal begins before this
	failure  error         // of the latest renewal
}

// NewBearer starts from token, which may be empty or expired.
func NewBearer(token model.AccessToken, renew Renew) *Bearer {
	return &Bearer{renew: renew, token: token, masker: maskerOf(token.Value)}
}

// Lapsed returns a bearer that has no token, and gives cause as the reason.
func Lapsed(cause error) *Bearer {
	return NewBearer(model.AccessToken{}, func(context.Context, string) (model.AccessToken, error) {
		return model.AccessToken{}, cause
	})
}

// Token returns the token to send. While that is fresh, it does no I/O.
func (b *Bearer) Token(ctx context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.token.Fresh(now) && !b.refused {
		return b.token.Value, nil
	}
	if b.renewing == nil && (now.After(b.paused) || b.failure == nil && !b.token.Valid(now)) {
		b.start(context.WithoutCancel(ctx))
	}
	if b.renewing != nil && b.usable() {
		b.await(ctx, time.After(time.Until(b.began.Add(earlyRenewalWait))))
	}
	if b.renewing != nil && !b.usable() {
		b.await(ctx, nil)
	}
	switch {
	case b.usable():
		return b.token.Value, nil
	case ctx.Err() != nil:
		return "", errNotRenewed
	case b.failure != nil:
		return "", b.failure
	}
	return "", errNotAccepted
}

func (b *Bearer) usable() bool { return !b.refused && b.token.Valid(time.Now()) }

// start outlives the request that caused it: a rotated refresh token must not be dropped halfway.
func (b *Bearer) start(ctx context.Context) {
	var refused string
	if b.refused {
		refused = b.token.Value
	}
	done := make(chan struct{})
	b.renewing, b.began = done, time.Now()
	go func() {
		defer close(done)
		token, err := b.renew(ctx, refused)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.renewing, b.failure = nil, err; err != nil || refused != "" || !token.Fresh(time.Now()) {
			b.paused = time.Now().Add(RenewalPause)
		}
		if err == nil {
			b.token, b.refused, b.masker = token, false, maskerOf(token.Value, b.token.Value)
		}
	}()
}

// await lets go of the lock while it waits.
func (b *Bearer) await(ctx context.Context, giveUp <-chan time.Time) {
	renewing := b.renewing
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-renewing:
	case <-giveUp:
	case <-ctx.Done():
	}
}

// Refuse has the next request renew token. One that is brand new is kept: renewing it again would not help.
func (b *Bearer) Refuse(token string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.token.Value == token && (b.failure != nil || time.Now().After(b.paused)) {
		b.refused = true
	}
}

func (b *Bearer) mask(message []byte) []byte {
	b.mu.Lock()
	masker := b.masker
	b.mu.Unlock()
	// Nearly every message passes this search, and is spared a parse.
	quoted := slices.ContainsFunc(masker, func(secret []byte) bool { return bytes.Contains(message, secret) })
	if !quoted && !bytes.Contains(message, []byte(`\u00`)) {
		return message
	}
	return masker.mask(message)
}
