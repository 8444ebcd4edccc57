package snapshot

import (
	"crypto/sha256"
	"runtime"
	"sync"
	"weak"

	"github.com/toolgate/toolgate/internal/policy"
)

// policies compiles each text once for as long as a server uses it. A compiled
// policy holds nothing but what its text says, so organisations can share one.
type policies struct {
	mu     sync.Mutex
	byText map[[sha256.Size]byte]weak.Pointer[policy.Policy]
}

func (p *policies) compile(text string) (*policy.Policy, error) {
	source := []byte(text)
	key := sha256.Sum256(source)
	p.mu.Lock()
	compiled := p.byText[key].Value()
	p.mu.Unlock()
	if compiled != nil {
		return compiled, nil
	}

	// Outside the lock, so that one large policy delays no other. Two loads may both compile it, which is harmless.
	compiled, err := policy.Parse(source)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byText == nil {
		p.byText = map[[sha256.Size]byte]weak.Pointer[policy.Policy]{}
	}
	p.byText[key] = weak.Make(compiled)
	runtime.AddCleanup(compiled, p.forget, key)
	return compiled, nil
}

func (p *policies) forget(key [sha256.Size]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byText[key].Value() == nil {
		delete(p.byText, key)
	}
}
