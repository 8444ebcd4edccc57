package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pipeline holds back the statements that return nothing until one comes that
// does, or until flush, and then sends them in one round trip.
type pipeline struct {
	pgx.Tx
	batch pgx.Batch
}

func (p *pipeline) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	p.batch.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}

func (p *pipeline) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	batch := p.batch
	p.batch = pgx.Batch{}
	batch.Queue(sql, args...)
	results := p.SendBatch(ctx, &batch)
	for range batch.Len() - 1 {
		_, _ = results.Exec() // a failure is also that of all that follow
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close()
		return nil, err
	}
	return lastRows{rows, results}, nil
}

// lastRows are those of a batch's last statement.
type lastRows struct {
	pgx.Rows
	batch pgx.BatchResults
}

// Close needs no error: one that Err did not report has broken the connection, so the transaction cannot commit.
func (r lastRows) Close() {
	r.Rows.Close()
	_ = r.batch.Close()
}

func (p *pipeline) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if err := p.flush(ctx); err != nil {
		return failedRow{err}
	}
	return p.Tx.QueryRow(ctx, sql, args...)
}

func (p *pipeline) flush(ctx context.Context) error {
	if p.batch.Len() == 0 {
		return nil
	}
	batch := p.batch
	p.batch = pgx.Batch{}
	return p.SendBatch(ctx, &batch).Close()
}

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }
