package snapshot

import (
	"crypto/sha256"
	"runtime"
	"sync"
	"weak"

	"github.com/toolgate/toolgate/internal/policy"
)

// largeText is the size above which policies compile one at a time, since each takes many times its size meanwhile.
const largeText = 16 << 10

// policies compiles each text once for as long as a server uses it. A compiled
// policy holds nothing but what its text says, so organisations can share one.
type policies struct {
	large  sync.Mutex
	mu     sync.Mutex
	byText map[[sha256.Size]byte]cachedPolicy
}

type cachedPolicy struct {
	weak.Pointer[policy.Policy]
	size int64
}

func (p *policies) compile(text string) (_ *policy.Policy, size int64, _ error) {
	source := []byte(text)
	key := sha256.Sum256(source)
	p.mu.Lock()
	cached := p.byText[key]
	p.mu.Unlock()
	if compiled := cached.Value(); compiled != nil {
		return compiled, cached.size, nil
	}

	// Outside p.mu, so that a large policy delays no small one. Two loads may both compile it, which is harmless.
	if len(text) > largeText {
		p.large.Lock()
		defer p.large.Unlock()
	}
	loaded, err := policy.Load(source)
	if err != nil {
		return nil, 0, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byText == nil {
		p.byText = map[[sha256.Size]byte]cachedPolicy{}
	}
	p.byText[key] = cachedPolicy{weak.Make(loaded.Policy), loaded.Size}
	runtime.AddCleanup(loaded.Policy, p.forget, key)
	return loaded.Policy, loaded.Size, nil
}

func (p *policies) forget(key [sha256.Size]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byText[key].Value() == nil {
		delete(p.byText, key)
	}
}
