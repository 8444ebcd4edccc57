package policies

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/store"
)

const (
	// smallPolicy is a size that a server may always have, if it is no looser than the policy before it.
	smallPolicy = 16 << 10
	// maxKnownSizes bounds the memory of a sizeCache.
	maxKnownSizes = 200_000
)

// checkBudget refuses a draft that would take an organisation's policies beyond their budget. A full
// budget must not keep a rule loose, so a draft that loosens nothing may go a quarter beyond it.
func (s *Service) checkBudget(ctx context.Context, t store.Tenant, now baseline, revised draft, loosens bool) error {
	size, was := sizeOf(revised.Source, revised.text), sizeOf(now.rules, now.Source)
	if size <= was || size <= smallPolicy && !loosens {
		return nil
	}
	used, err := s.Bytes(ctx, t)
	if err != nil {
		return err
	}
	budget, total := s.quotas[model.PolicyBytesResource], used-was+size
	if total <= budget || total <= budget+budget/4 && !loosens {
		return nil
	}
	return control.OverQuota(model.PolicyBytesResource, fmt.Sprintf(
		"The policy was not saved: with it, this organisation's policies would take %.1f MiB of a worker's memory, and their quota is %.1f MiB. "+
			"Use fewer rules or conditions", float64(total)/(1<<20), float64(budget)/(1<<20)))
}

// checkHistory refuses a version just saved if it took the organisation beyond a quota. A full
// history must not keep a rule loose, so a version that loosens nothing may go to twice the quota.
func (s *Service) checkHistory(ctx context.Context, t store.Tenant, loosens bool) error {
	for _, resource := range []model.Resource{model.PolicyVersionsResource, model.PolicyHistoryBytesResource} {
		used, err := t.Usage().Of(ctx, resource)
		if err != nil {
			return err
		}
		if quota := s.quotas[resource]; used > quota && (loosens || used-quota > quota) {
			return control.OverQuota(resource, "The policy was not saved: this organisation's history of policies is at its quota. Delete a server that is not in use")
		}
	}
	return nil
}

// Bytes returns what the policies in force in an organisation count against its budget.
func (s *Service) Bytes(ctx context.Context, t store.Tenant) (total int64, err error) {
	hashes, err := t.Policies().Hashes(ctx)
	if err != nil {
		return 0, err
	}
	for _, stored := range hashes {
		size, known := s.sizes.get(stored.Hash)
		if !known {
			current, err := t.Policies().Current(ctx, stored.Server)
			if err != nil {
				return 0, err
			}
			size = s.sizes.measure(current.Source)
		}
		total += size
	}
	org, err := t.OrgPolicy().Current(ctx)
	if org.Version == 0 {
		return total, err
	}
	size, known := s.sizes.get(sha256.Sum256([]byte(org.Source)))
	if !known {
		size = s.sizes.measure(org.Source)
	}
	return total + size, err
}

// sizeOf includes the text, which a worker must read before it can compile it.
func sizeOf(compiled *policy.Source, text string) int64 {
	return compiled.Size + int64(len(text))
}

// sizeCache remembers policies' sizes by their text, so that a save does not compile the whole organisation.
type sizeCache struct {
	measuring singleflight.Group
	mu        sync.Mutex
	sizes     map[[sha256.Size]byte]int64
}

func (c *sizeCache) get(hash [sha256.Size]byte) (size int64, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	size, known = c.sizes[hash]
	return size, known
}

func (c *sizeCache) measure(text string) int64 {
	hash := sha256.Sum256([]byte(text))
	measured, _, _ := c.measuring.Do(string(hash[:]), func() (any, error) {
		size := int64(len(text)) // a worker keeps nothing of a policy that does not compile
		if compiled, err := policy.Load([]byte(text)); err == nil {
			size = sizeOf(compiled, text)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.sizes == nil || len(c.sizes) == maxKnownSizes {
			c.sizes = map[[sha256.Size]byte]int64{}
		}
		c.sizes[hash] = size
		return size, nil
	})
	size, _ := measured.(int64)
	return size
}
