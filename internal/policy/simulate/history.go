package simulate

import (
	"slices"
	"time"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/tracing"
)

// Ending is how a call ended, if it was forwarded.
type Ending uint8

// The endings. That of a recorded call is not known if it was not forwarded then, or has no result.
const (
	Succeeded Ending = iota
	Failed
	EndingUnknown
)

// caller is what one caller's calls have given it. An undecidable call may or may not have been forwarded,
// so there are two accounts: of what it surely has, and of what it may have.
type caller struct {
	sure, possible account
	late           []lateResult
	addresses      map[string]metAddress
}

type account struct {
	labels    map[string]policy.LabelSource
	succeeded map[string]map[string]time.Time // by server and label
}

type metAddress struct {
	traced bool
	last   time.Time
}

// lateResult is the reply to a slow call, which gives its labels again.
type lateResult struct {
	source policy.LabelSource
	labels []string
	ending Ending
	surely bool
}

func newAccount() account {
	return account{map[string]policy.LabelSource{}, map[string]map[string]time.Time{}}
}

func (a account) give(labels []string, source policy.LabelSource, succeeded bool) {
	if succeeded && a.succeeded[source.Server] == nil {
		a.succeeded[source.Server] = map[string]time.Time{}
	}
	for _, source.Label = range labels {
		if source.Time.After(a.labels[source.Label].Time) {
			a.labels[source.Label] = source
		}
		if succeeded && source.Time.After(a.succeeded[source.Server][source.Label]) {
			a.succeeded[source.Server][source.Label] = source.Time
		}
	}
}

func (s *Simulation) callerOf(a Attempt) *caller {
	if s.callers[a.agent()] == nil {
		s.callers[a.agent()] = map[string]*caller{}
	}
	c := s.callers[a.agent()][a.Person.Email]
	if c == nil {
		c = &caller{sure: newAccount(), possible: newAccount(), addresses: map[string]metAddress{}}
		s.callers[a.agent()][a.Person.Email] = c
	}
	c.late = slices.DeleteFunc(c.late, func(result lateResult) bool {
		due := !result.source.Time.After(a.Now)
		if due {
			c.give(result)
		}
		return due
	})
	return c
}

func (c *caller) give(result lateResult) {
	c.possible.give(result.labels, result.source, result.ending != Failed)
	if result.surely {
		c.sure.give(result.labels, result.source, result.ending == Succeeded)
	}
}

// histories returns the two that bound what flows can make of a call.
func (s *Simulation) histories(a Attempt, needs policy.HistoryNeeds) (strictest, mildest policy.History) {
	c := s.callerOf(a)
	strictest = policy.History{Labels: c.possible.labels, Succeeded: c.sure.succeeded[a.Server]}
	mildest = policy.History{Labels: c.sure.labels, Succeeded: c.possible.succeeded[a.Server]}
	if !needs.Traced {
		return strictest, mildest
	}
	named := tracing.InArguments(a.Arguments)
	if !s.KnowsResults && (len(named) > 0 || a.Omitted.Any()) {
		strictest.Traced = a.Now
	}
	for _, address := range named {
		if met := c.addresses[address]; met.traced && met.last.After(strictest.Traced) {
			strictest.Traced, mildest.Traced = met.last, met.last
		}
	}
	return strictest, mildest
}

// NoteForwarded gives a caller the labels of a call that is not to be decided again. surely is false if they are in doubt.
func (s *Simulation) NoteForwarded(a Attempt, labels []string, surely bool) {
	if len(labels) == 0 {
		return
	}
	c := s.callerOf(a)
	result := lateResult{policy.LabelSource{CallID: a.ID, Server: a.Server, Tool: a.Tool.Name, Time: a.Now}, labels, a.Ending, surely}
	if a.Took > policy.LateResult {
		c.give(lateResult{result.source, labels, Failed, surely})
		result.source.Time = a.Now.Add(a.Took)
		c.late = append(c.late, result)
	} else {
		c.give(result)
	}
}

// noteAddresses remembers, as workers do, how the caller first met each address of a call and its result.
func (s *Simulation) noteAddresses(server Server, a Attempt, untrusted bool) {
	kept := server.Policy.Own.TracesFor()
	if server.Policy.Org != nil {
		kept = max(kept, server.Policy.Org.TracesFor())
	}
	c, met := s.callerOf(a), tracing.InReply(a.Arguments, a.Result, untrusted)
	for _, address := range slices.Concat(met.Traced, met.Known) {
		was, seen := c.addresses[address]
		if !seen || a.Now.Sub(was.last) > kept {
			was.traced = slices.Contains(met.Traced, address)
		}
		c.addresses[address] = metAddress{was.traced, a.Now}
	}
}

// Clear takes away all that the callers of one agent carry at a time. A reply that comes later still gives its labels.
func (s *Simulation) Clear(agent string, at time.Time) {
	for _, c := range s.callers[agent] {
		c.sure, c.possible = newAccount(), newAccount()
		c.late = slices.DeleteFunc(c.late, func(result lateResult) bool { return !result.source.Time.After(at) })
		clear(c.addresses)
	}
}
