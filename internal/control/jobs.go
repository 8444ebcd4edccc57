package control

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	jobPollInterval = 500 * time.Millisecond
	jobsAtOnce      = 16
	// jobsPerOrg keeps one organisation's slow servers from holding up everyone's work.
	jobsPerOrg = 4
)

// chore is a kind of background work. run must schedule its job again or
// unschedule it; if it fails, or its process dies, the job runs again after lease.
type chore struct {
	kind  store.JobKind
	lease time.Duration
	run   func(context.Context, store.Job) error
	// atOnce and perOrg, if set, replace jobsAtOnce and jobsPerOrg.
	atOnce, perOrg int
}

// RunJobs does background work until ctx ends. Any number of processes may run it at once.
func (s *Service) RunJobs(ctx context.Context) {
	var running sync.WaitGroup
	for _, c := range []chore{s.rescans(), s.tokens.renewals(), s.deliveries(), s.auditExpiry(), s.approvalPruning(), s.connectionExpiry()} {
		running.Go(func() { s.work(ctx, c) })
	}
	running.Wait()
	s.tokens.Wait()
}

func (s *Service) work(ctx context.Context, c chore) {
	atOnce, perOrg := cmp.Or(c.atOnce, jobsAtOnce), cmp.Or(c.perOrg, jobsPerOrg)
	running, ended := jobCount{}, make(chan uuid.UUID, atOnce)
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for tick := time.Tick(jobPollInterval); ; {
		for running.total() < atOnce && ctx.Err() == nil {
			job, found := s.claim(ctx, c, running.busy(perOrg))
			if !found {
				break
			}
			running[job.OrgID]++
			jobs.Go(func() {
				s.runJob(ctx, c, job)
				ended <- job.OrgID
			})
		}
		select {
		case org := <-ended:
			if running[org]--; running[org] == 0 {
				delete(running, org)
			}
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) claim(ctx context.Context, c chore, busy []uuid.UUID) (store.Job, bool) {
	ctx, cancel := despiteShutdown(ctx)
	defer cancel()
	job, err := s.store.ClaimJob(ctx, c.kind, c.lease, busy)
	if err != nil && !errors.Is(err, model.ErrNotFound) {
		s.log.DebugContext(ctx, "cannot claim a job", "kind", c.kind, "error", err) // the drain reports an outage
	}
	return job, err == nil
}

func (s *Service) runJob(life context.Context, c chore, job store.Job) {
	ctx, cancel := context.WithTimeout(life, c.lease)
	defer cancel()
	if err := c.run(ctx, job); err != nil && life.Err() == nil {
		s.log.ErrorContext(ctx, "background job failed; it will run again", "kind", c.kind, "org_id", job.OrgID, "subject", job.Subject, "error", err)
	}
}

// jobCount is the running jobs of each organisation.
type jobCount map[uuid.UUID]int

func (c jobCount) total() (sum int) {
	for _, count := range c {
		sum += count
	}
	return sum
}

func (c jobCount) busy(limit int) (orgs []uuid.UUID) {
	for org, count := range c {
		if count >= limit {
			orgs = append(orgs, org)
		}
	}
	return orgs
}
