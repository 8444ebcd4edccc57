// Package jobs runs the background work that is scheduled in the store. While PostgreSQL
// is away nothing runs, and nothing is lost: a job stays scheduled until its handler ends it.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	pollInterval  = 500 * time.Millisecond
	leaseStepTime = 5 * time.Second
	defaultAtOnce = 16
	// defaultPerOrg keeps one organisation's slow servers from holding up everyone's work.
	defaultPerOrg = 4
	// claimLogInterval keeps an outage from writing a line for every poll.
	claimLogInterval = time.Minute
)

// Handler does one kind of job. Run must schedule its job again or unschedule
// it; if it fails, or its process dies, the job runs again after Lease.
type Handler struct {
	Kind  store.JobKind
	Lease time.Duration
	Run   func(context.Context, store.Job) error
	// AtOnce and PerOrg, if set, replace the default limits on its running jobs.
	AtOnce, PerOrg int
	// Claim, if set, takes its jobs from a table of its own, as [store.Store.ClaimJob] does from the schedule.
	Claim func(ctx context.Context, lease time.Duration, busy []uuid.UUID) (store.Job, error)
}

// Runner claims the jobs that are due. Any number of processes may run one at once.
type Runner struct {
	Store *store.Store
	Log   *slog.Logger
}

// Run gives each handler its jobs until ctx ends, and then waits for those that are running.
func (r Runner) Run(ctx context.Context, handlers ...Handler) {
	var running sync.WaitGroup
	for _, h := range handlers {
		running.Go(func() { r.work(ctx, h) })
	}
	running.Wait()
}

func (r Runner) work(ctx context.Context, h Handler) {
	atOnce, perOrg := cmp.Or(h.AtOnce, defaultAtOnce), cmp.Or(h.PerOrg, defaultPerOrg)
	running, ended := jobCount{}, make(chan uuid.UUID, atOnce)
	claimLog := rate.Sometimes{Interval: claimLogInterval}
	var jobs sync.WaitGroup
	defer jobs.Wait()
	for tick := time.Tick(pollInterval); ; {
		for running.total() < atOnce && ctx.Err() == nil {
			job, err := r.claim(ctx, h, running.busy(perOrg))
			if err != nil {
				if !errors.Is(err, model.ErrNotFound) {
					claimLog.Do(func() { r.Log.ErrorContext(ctx, "cannot claim a job", "kind", h.Kind, "error", err) })
				}
				break
			}
			running[job.OrgID]++
			jobs.Go(func() {
				r.runJob(ctx, h, job)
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

func (r Runner) claim(ctx context.Context, h Handler, busy []uuid.UUID) (store.Job, error) {
	ctx, cancel := LeaseContext(ctx)
	defer cancel()
	if h.Claim != nil {
		return h.Claim(ctx, h.Lease, busy)
	}
	return r.Store.ClaimJob(ctx, h.Kind, h.Lease, busy)
}

func (r Runner) runJob(life context.Context, h Handler, job store.Job) {
	ctx, cancel := context.WithTimeout(life, h.Lease)
	defer cancel()
	if err := h.Run(ctx, job); err != nil && life.Err() == nil {
		r.Log.ErrorContext(ctx, "background job failed; it will run again", "kind", h.Kind, "org_id", job.OrgID, "subject", job.Subject, "error", err)
	}
}

// LeaseContext outlasts a shutdown, for a step that takes or returns a lease. Cut short, that could leave one held by nobody.
func LeaseContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), leaseStepTime)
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
