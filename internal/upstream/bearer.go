package upstream

import (
	"bytes"
	"context"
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

// Renew returns the best token to be had in place of refused, which may be empty. It must end by itself. Its error is an *Error.
type Renew func(ctx context.Context, refused string) (model.AccessToken, error)

// Bearer holds a server's OAuth token in memory, and has it renewed when it is due.
type Bearer struct {
	renew Renew

	mu      sync.Mutex
	token   model.AccessToken
	refused bool
	masker  Masker        // hides token and the one before it
	flight  chan struct{} // closed when the renewal in progress ends
	began   time.Time     // of the latest renewal
	paused  time.Time     // no renewal begins before this
	failure error         // of the latest renewal
}

// NewBearer starts from token, which may be empty or expired.
func NewBearer(token model.AccessToken, renew Renew) *Bearer {
	return &Bearer{renew: renew, token: token, masker: maskerOf(token.Value)}
}

// Lapsed returns a bearer that has no token, and says why.
func Lapsed(problem string) *Bearer {
	return NewBearer(model.AccessToken{}, func(context.Context, string) (model.AccessToken, error) {
		return model.AccessToken{}, ReconnectNeeded(problem)
	})
}

// ReconnectNeeded is the error for a grant that only an admin can repair.
func ReconnectNeeded(problem string) *Error {
	return &Error{Cause: "reconnect needed: " + problem + "; an admin must connect it again", NotSent: true}
}

// Token returns the token to send. While that is fresh, it does no I/O. Its error is an *Error.
func (b *Bearer) Token(ctx context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.token.Fresh(now) && !b.refused {
		return b.token.Value, nil
	}
	if b.flight == nil && (now.After(b.paused) || b.failure == nil && !b.token.Valid(now)) {
		b.start(context.WithoutCancel(ctx))
	}
	if b.flight != nil && b.usable() {
		b.await(ctx, time.After(time.Until(b.began.Add(earlyRenewalWait))))
	}
	if b.flight != nil && !b.usable() {
		b.await(ctx, nil)
	}
	switch {
	case b.usable():
		return b.token.Value, nil
	case ctx.Err() != nil:
		return "", &Error{Cause: "its OAuth token was not renewed in time", NotSent: true}
	case b.failure != nil:
		return "", b.failure
	}
	return "", &Error{Cause: "it does not accept even a new OAuth token; if that lasts, an admin must connect it again", NotSent: true}
}

func (b *Bearer) usable() bool { return !b.refused && b.token.Valid(time.Now()) }

// start outlives the request that caused it: a rotated refresh token must not be dropped halfway.
func (b *Bearer) start(ctx context.Context) {
	var refused string
	if b.refused {
		refused = b.token.Value
	}
	done := make(chan struct{})
	b.flight, b.began = done, time.Now()
	go func() {
		defer close(done)
		token, err := b.renew(ctx, refused)
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.flight, b.failure = nil, err; err != nil || refused != "" || !token.Fresh(time.Now()) {
			b.paused = time.Now().Add(RenewalPause)
		}
		if err == nil {
			b.token, b.refused, b.masker = token, false, maskerOf(token.Value, b.token.Value)
		}
	}()
}

// await lets go of the lock while it waits.
func (b *Bearer) await(ctx context.Context, giveUp <-chan time.Time) {
	flight := b.flight
	b.mu.Unlock()
	defer b.mu.Lock()
	select {
	case <-flight:
	case <-giveUp:
	case <-ctx.Done():
	}
}

// refuse has the next request renew token. One that is brand new is kept: renewing it again would not help.
func (b *Bearer) refuse(token string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.token.Value == token && (b.failure != nil || time.Now().After(b.paused)) {
		b.refused = true
	}
}

// Mask returns any message of the server's without the token. A nil Bearer masks nothing.
func (b *Bearer) Mask(message []byte) []byte {
	if b == nil {
		return message
	}
	b.mu.Lock()
	masker := b.masker
	b.mu.Unlock()
	// Nearly every message passes this search, and is spared a parse.
	quoted := slices.ContainsFunc(masker, func(secret []byte) bool { return bytes.Contains(message, secret) })
	if !quoted && !bytes.Contains(message, []byte(`\u00`)) {
		return message
	}
	return masker.Mask(message)
}
