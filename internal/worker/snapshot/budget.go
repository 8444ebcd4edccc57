package snapshot

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

// smallPolicies is what an organisation's policies may always take, so that others cannot crowd out an ordinary one.
const smallPolicies = 4 << 20

// BudgetError is the Fault of a server whose policy the worker has no room for. Its text is fit for the organisation's agents.
type BudgetError struct {
	text   string
	shared bool // other organisations have taken the room, and may give it back
}

func (e *BudgetError) Error() string { return e.text }

// policyBudget shares a worker's memory for policies among organisations.
type policyBudget struct {
	mu      sync.Mutex
	charged map[uuid.UUID]int64 // beyond smallPolicies
	total   int64
}

// resize sets what an organisation's policies take, unless they would grow beyond half of limit, or all together beyond limit.
func (b *policyBudget) resize(org uuid.UUID, size, limit int64) *BudgetError {
	b.mu.Lock()
	defer b.mu.Unlock()
	charge := max(size-smallPolicies, 0)
	growth := charge - b.charged[org]
	switch {
	case growth > 0 && size > limit/2:
		return &BudgetError{text: fmt.Sprintf("this organisation's policies need more than the %d MiB that a worker gives it (half of TOOLGATE_POLICY_BYTES)", limit/2>>20)}
	case growth > 0 && b.total+growth > limit:
		return &BudgetError{text: fmt.Sprintf("this worker's %d MiB for large policies are in use (TOOLGATE_POLICY_BYTES)", limit>>20), shared: true}
	case b.charged == nil:
		b.charged = map[uuid.UUID]int64{}
	}
	b.total += growth
	if b.charged[org] = charge; charge == 0 {
		delete(b.charged, org)
	}
	return nil
}

func (b *policyBudget) release(org uuid.UUID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total -= b.charged[org]
	delete(b.charged, org)
}

// sortForLoading puts the shortest policies first, so that as many servers work as can if not all fit.
func sortForLoading(servers []model.ServerConfig) {
	length := func(s model.ServerConfig) int {
		if s.PolicyOmitted {
			return math.MaxInt
		}
		return len(s.Policy)
	}
	slices.SortStableFunc(servers, func(a, b model.ServerConfig) int { return cmp.Compare(length(a), length(b)) })
}

// orgPolicy is an organisation's policy, if it has one. If that cannot be loaded, none of its servers may be called.
type orgPolicy struct {
	rules *policy.Policy
	size  int64
	fault error
}

func (c *Cache) loadOrgPolicy(org *Org, text string) orgPolicy {
	if text == "" {
		return orgPolicy{}
	}
	compiled, size, err := c.compileWithinBudget(org, text)
	if err != nil {
		return orgPolicy{fault: fmt.Errorf("the organisation's policy: %w", err)}
	}
	return orgPolicy{rules: compiled.ForOrganization(), size: size}
}

func (c *Cache) loadPolicy(org *Org, s *Server, stored model.ServerConfig) error {
	if org.policy.fault != nil {
		return org.policy.fault
	}
	if stored.PolicyOmitted && org.overBudget == nil {
		org.overBudget = &BudgetError{text: fmt.Sprintf("this organisation's policies are longer than the %d MiB that a worker reads", model.MaxPolicyText>>20)}
	}
	own, size, err := c.compileWithinBudget(org, stored.Policy)
	s.Policy, s.policyBytes = policy.Combined{Server: s.Slug, Own: own, Org: org.policy.rules}, size
	return err
}

// compileWithinBudget compiles a policy if the organisation has room for it. Once one has not
// fitted, no more are compiled for this version, since finding their sizes is what takes the memory.
func (c *Cache) compileWithinBudget(org *Org, text string) (_ *policy.Policy, size int64, _ error) {
	if org.overBudget != nil {
		return nil, 0, org.overBudget
	}
	compiled, size, err := c.policies.compile(text)
	if err != nil {
		return nil, 0, fmt.Errorf("this worker cannot read its policy: %w", err)
	}
	size += int64(len(text))
	if org.overBudget = c.budget.resize(org.ID, org.policyBytes+size, c.PolicyBytes); org.overBudget != nil {
		return nil, 0, org.overBudget
	}
	org.policyBytes += size
	return compiled, size, nil
}
