// Package simulate runs a series of calls through a policy, with no server and with counts of its own.
//
// A Simulation replays recorded calls, a Suite runs a file of test cases, and Suggest drafts a policy from traffic.
package simulate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/policy"
)

// Outcome is what becomes of a call once its limits are counted. All but Undecidable are spelt as in the audit log.
type Outcome string

// The outcomes of a simulated call.
const (
	Allowed         Outcome = "allowed"
	Denied          Outcome = "denied"
	RateLimited     Outcome = "rate_limited"
	PendingApproval Outcome = "pending_approval"
	Undecidable     Outcome = "undecidable"
)

const (
	reasonCountInDoubt   = "Whether the limit has room depends on earlier calls that could not be decided."
	reasonHistoryInDoubt = "Whether the flow matches depends on what earlier calls returned, or on calls that could not be decided."
)

// outcomeOf is what a decision comes to if its limits have room.
func outcomeOf(d policy.Decision) Outcome {
	switch {
	case d.Shadow:
		return Allowed
	case d.Undecidable:
		return Undecidable
	case d.Action == policy.Allow:
		return Allowed
	case d.Action == policy.RequireApproval:
		return PendingApproval
	default:
		return Denied
	}
}

// Attempt is a call to simulate.
type Attempt struct {
	policy.Call
	Session  string
	Approved bool // a person approved it, should it need that
	Unsent   bool // it never left the worker, so its costs came back

	// These are for flows.
	ID      uuid.UUID
	AgentID string // tells apart agents that have had one name; may be empty
	Ending  Ending
	Took    time.Duration
	Result  jsontext.Value // what it returns, if the simulation KnowsResults
}

func (a Attempt) agent() string { return cmp.Or(a.AgentID, a.Agent) }

// Verdict is a simulation's answer to a call.
type Verdict struct {
	Outcome      Outcome
	Rule, Reason string
	Hidden       bool // it is denied as if the tool did not exist
	Approved     bool // it is allowed only because a person approved it
}

// Server is a server whose calls are simulated.
type Server struct {
	Policy policy.Combined
	Tools  policy.ServerTools
}

// Alone returns a server that only p governs, as if that were enforced.
func Alone(p *policy.Policy, tools policy.ServerTools) Server {
	return Server{policy.Combined{Own: p.Enforced()}, tools}
}

// Simulation enforces policies on a series of calls as workers would, with counts of its own and the calls' own
// times, which must not go back. A policy in shadow mode stops nothing.
//
// An undecidable call may or may not have been charged. So each count is kept as a least and a most, and a later
// call whose fate lies between the two is undecidable too.
type Simulation struct {
	// SkipOrgLimits is for calls that are not all that the organisation's limits counted.
	SkipOrgLimits bool
	// KnowsResults says that each call comes with its result. Otherwise any address may be a traced one.
	KnowsResults bool

	callers map[string]map[string]*caller // by agent and person
	counts  map[countKey]*slidingCount
	sweepAt int
}

type countKey struct {
	ofOrg                                   bool
	counter, server, agent, person, session string
}

// New starts a simulation with every count at zero.
func New() *Simulation {
	return &Simulation{counts: map[countKey]*slidingCount{}, callers: map[string]map[string]*caller{}}
}

// Try decides a call. If it goes through, its limits are charged and its caller gets its labels.
func (s *Simulation) Try(server Server, a Attempt) Verdict {
	s.sweep(a.Now)
	a.Server = server.Policy.Server
	d := s.decide(server, a)
	v := Verdict{Outcome: outcomeOf(d), Rule: d.Rule, Reason: d.Reason, Hidden: d.Action == policy.Hide}
	if v.Outcome == PendingApproval && a.Approved {
		v.Outcome, v.Approved = Allowed, true
	}
	switch v.Outcome {
	case Undecidable:
		s.charge(a, s.counted(server.Policy.PossibleLimits(a.Call)), false)
	case Allowed:
		limits := s.counted(d.Limits)
		if v = s.admit(a, limits, v); v.Outcome != RateLimited {
			s.charge(a, limits, v.Outcome == Allowed)
		}
	default:
	}
	if v.Outcome == Allowed || v.Outcome == Undecidable {
		labels := server.Policy.Labels(a.Tool)
		s.NoteForwarded(a, labels, v.Outcome == Allowed)
		if s.KnowsResults {
			s.noteAddresses(server, a, slices.Contains(labels, policy.Untrusted))
		}
	}
	return v
}

func (s *Simulation) decide(server Server, a Attempt) policy.Decision {
	needs := server.Policy.Needs("", a.Call)
	if needs.None() {
		return server.Tools.Decide(server.Policy, a.Call)
	}
	strict, mild := a.Call, a.Call
	strict.History, mild.History = s.histories(a, needs)
	d := server.Tools.Decide(server.Policy, strict)
	if outcomeOf(d) != outcomeOf(server.Tools.Decide(server.Policy, mild)) && !d.Undecidable {
		d.Undecidable, d.Reason = true, reasonHistoryInDoubt
	}
	return d
}

func (s *Simulation) counted(limits []policy.Limit) []policy.Limit {
	return slices.DeleteFunc(limits, func(l policy.Limit) bool { return l.Shadow || l.OfOrg && s.SkipOrgLimits })
}

// admit names, as workers do, the full limit that takes longest to free.
func (s *Simulation) admit(a Attempt, limits []policy.Limit, v Verdict) Verdict {
	var longest time.Time
	for _, l := range limits {
		switch c := s.count(a, l); {
		case c.total.least+l.Cost > l.Max:
			if frees := c.frees(c.total.least + l.Cost - l.Max); frees.After(longest) {
				longest, v = frees, Verdict{Outcome: RateLimited, Rule: l.Rule, Reason: l.Reason()}
			}
		case c.total.most+l.Cost > l.Max && v.Outcome == Allowed:
			v = Verdict{Outcome: Undecidable, Rule: l.Rule, Reason: reasonCountInDoubt}
		}
	}
	return v
}

func (s *Simulation) charge(a Attempt, limits []policy.Limit, surely bool) {
	for _, l := range limits {
		switch {
		case a.Unsent && l.Measure != "":
		case surely:
			s.count(a, l).add(a.Now, amount{least: l.Cost, most: l.Cost})
		default:
			s.count(a, l).add(a.Now, amount{most: l.Cost})
		}
	}
}

func (s *Simulation) count(a Attempt, l policy.Limit) *slidingCount {
	key, split := countKey{ofOrg: l.OfOrg, counter: l.Counter}, l.SplitBy()
	if split.Server {
		key.server = a.Server
	}
	if split.Person {
		key.person = a.Person.Email
	}
	if split.Agent || split.Person && key.person == "" {
		key.agent = a.Agent
	}
	if split.Session {
		key.session = a.Session
	}
	c := s.counts[key]
	if c == nil {
		c = &slidingCount{window: l.Window}
		s.counts[key] = c
	}
	c.expire(a.Now)
	return c
}

// sweep drops the counts that have run out, so that memory follows the live sessions and not all that ever were.
func (s *Simulation) sweep(now time.Time) {
	const least = 4096
	if len(s.counts) > s.sweepAt {
		maps.DeleteFunc(s.counts, func(_ countKey, c *slidingCount) bool {
			c.expire(now)
			return len(c.slots) == 0
		})
		s.sweepAt = max(least, 2*len(s.counts))
	}
}

// LongestWindow returns how far back a call can bear on a later one.
func LongestWindow(p *policy.Policy) (longest time.Duration) {
	lists := slices.AppendSeq(slices.Collect(maps.Values(p.Exact)), maps.Values(p.Categories))
	for _, g := range slices.Concat(p.Globs...) {
		lists = append(lists, g.Rules)
	}
	if p.Recommends {
		for _, severity := range policy.Severities {
			lists = append(lists, []policy.Rule{*p.DefaultFor(policy.Tool{Severity: severity})})
		}
	}
	for _, r := range append(slices.Concat(lists...), policy.Rule{Limits: p.Limits}) {
		for _, l := range r.Limits {
			longest = max(longest, l.Window)
		}
	}
	for _, flow := range p.Flows {
		longest = max(longest, flow.Within)
	}
	return longest
}
