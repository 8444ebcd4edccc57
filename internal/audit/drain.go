package audit

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

const (
	// pause lets records gather, since a row costs less in a larger batch.
	pause        = 100 * time.Millisecond
	busyBatch    = 1000
	retryPause   = time.Second
	roundTimeout = 30 * time.Second
)

// Backlog is where records wait. They stay until acknowledge is called.
type Backlog interface {
	Read(ctx context.Context) (batch Batch, acknowledge func(context.Context) error, err error)
}

// Store keeps records for good, and ignores those that it already has.
type Store interface {
	AppendAudit(ctx context.Context, batch Batch) error
}

// Drain moves records from a backlog to a store. Several may run at once.
type Drain struct {
	Backlog Backlog
	Store   Store
	Log     *slog.Logger
}

// Run drains until ctx ends.
func (d Drain) Run(ctx context.Context) {
	for failing := false; ; {
		moved, err := d.round(ctx)
		wait := pause
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			wait = retryPause
			if !failing {
				d.Log.Error("audit drain stalled; records wait in Redis", "error", err)
			}
		case failing:
			d.Log.Info("audit drain resumed")
		case moved >= busyBatch:
			wait = 0
		}
		failing = err != nil
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

func (d Drain) round(ctx context.Context) (moved int, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	batch, acknowledge, err := d.Backlog.Read(ctx)
	if err != nil {
		return 0, err
	}
	if err := d.store(ctx, batch); err != nil {
		return 0, err
	}
	return len(batch.Calls), acknowledge(ctx)
}

// store halves a batch that the store refuses until the bad record stands alone.
func (d Drain) store(ctx context.Context, batch Batch) error {
	size := len(batch.Calls) + len(batch.Results)
	if size == 0 {
		return nil
	}
	err := d.Store.AppendAudit(ctx, batch)
	if !errors.Is(err, ErrUnstorable) {
		return err
	}
	if size == 1 {
		d.Log.Error("audit record refused by the store; this line is its only copy",
			"error", err, "calls", batch.Calls, "results", batch.Results)
		return nil
	}
	calls := min(size/2, len(batch.Calls))
	results := size/2 - calls
	if err := d.store(ctx, Batch{batch.Calls[:calls], batch.Results[:results]}); err != nil {
		return err
	}
	return d.store(ctx, Batch{batch.Calls[calls:], batch.Results[results:]})
}
