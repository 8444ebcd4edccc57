package workload

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	maxCachedIssuers = 4096
	// freshFor bounds how long a key lingers after its issuer has withdrawn it, and usableFor how long while the issuer is down.
	freshFor  = 5 * time.Minute
	usableFor = time.Hour
	// An issuer is asked this often at most, however many tokens fail to verify. The burst lets a new key work at once.
	fetchInterval = 5 * time.Second
	fetchBurst    = 2
)

// ErrSignature means that none of the issuer's keys signed a token.
var ErrSignature = errors.New("none of the issuer's keys signed the token")

// Keys fetches and caches the public keys of issuers.
type Keys struct {
	upstreams *upstream.Pool
	log       *slog.Logger
	now       func() time.Time
	sets      *lru.Cache[source, *keySet]
}

// source includes the authority, so that one tenant's never vouches for keys that another believes.
type source struct {
	issuer, caCertificate string
}

// NewKeys returns an empty cache, which reaches issuers through the pool's guard.
func NewKeys(upstreams *upstream.Pool, log *slog.Logger) *Keys {
	sets, _ := lru.New[source, *keySet](maxCachedIssuers) // fails only for a size below 1
	return &Keys{upstreams: upstreams, log: log, now: time.Now, sets: sets}
}

// keySet is what is known of one issuer's keys.
type keySet struct {
	fetches *rate.Limiter

	mu       sync.Mutex
	known    knownKeys
	fetching chan struct{} // closed when the fetch under way ends; nil if there is none
}

type knownKeys struct {
	keys      []jose.JSONWebKey
	fetchedAt time.Time
	failure   error // of the latest fetch
}

// Verify returns nil if the entry's issuer signed the token, and [ErrSignature] if not. Any other error says, in a
// clause that is safe to show, why the issuer's keys cannot be had.
func (k *Keys) Verify(ctx context.Context, entry *model.Issuer, token *Token) error {
	from := source{entry.URL, entry.CACertificate}
	set := k.setOf(from)
	known := set.current()
	age := k.now().Sub(known.fetchedAt)
	signed := age < usableFor && known.signed(token)
	if signed && age < freshFor {
		return nil
	}
	fetched := k.refresh(ctx, from, set)
	if signed && known.failure != nil {
		return nil //nolint:nilerr // an issuer that was down a moment ago must not hold up every call
	}
	if fetched != nil {
		select {
		case <-fetched:
		case <-ctx.Done():
			return upstream.Explain(ctx.Err())
		}
	}
	latest := set.current()
	if latest.fetchedAt != known.fetchedAt {
		signed = latest.signed(token)
	}
	switch {
	case signed:
		return nil
	case latest.failure != nil:
		return latest.failure
	}
	return ErrSignature
}

func (k *Keys) setOf(from source) *keySet {
	if set, found := k.sets.Get(from); found {
		return set
	}
	set := &keySet{fetches: rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)}
	if earlier, found, _ := k.sets.PeekOrAdd(from, set); found {
		return earlier
	}
	return set
}

func (s *keySet) current() knownKeys {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known
}

// refresh joins the fetch that is under way, or starts one. It returns nil if it is too soon for another.
func (k *Keys) refresh(ctx context.Context, from source, set *keySet) <-chan struct{} {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.fetching == nil && set.fetches.AllowN(k.now(), 1) {
		set.fetching = make(chan struct{})
		go k.update(context.WithoutCancel(ctx), from, set) // others wait for it too
	}
	return set.fetching
}

func (k *Keys) update(ctx context.Context, from source, set *keySet) {
	keys, err := fetchKeys(ctx, k.upstreams, from)
	if err != nil {
		k.log.Warn("cannot fetch an issuer's keys", "issuer", from.issuer, "error", err)
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.known.failure = err; err == nil {
		set.known.keys, set.known.fetchedAt = keys, k.now()
	}
	close(set.fetching)
	set.fetching = nil
}

func (known knownKeys) signed(token *Token) bool {
	header := token.signed.Signatures[0].Header
	return slices.ContainsFunc(known.keys, func(key jose.JSONWebKey) bool {
		if header.KeyID != "" && header.KeyID != key.KeyID || key.Algorithm != "" && key.Algorithm != header.Algorithm {
			return false
		}
		_, err := token.signed.Verify(key.Key)
		return err == nil
	})
}
