package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/store/internal/db"
)

// Failures is a count of wrong passwords, and how long it has left to stand.
type Failures struct {
	Count    int
	ResetsIn time.Duration
}

// Failures returns what stands against a subject, such as an email or an address.
func (d Directory) Failures(ctx context.Context, subject string) (Failures, error) {
	row, err := d.q.Failures(ctx, hashSubject(subject))
	if errors.Is(err, pgx.ErrNoRows) {
		return Failures{}, nil
	}
	return failures(row), err
}

// CountFailure adds one to a subject's count, which lasts for window from its first failure.
func (d Directory) CountFailure(ctx context.Context, subject string, window time.Duration) (Failures, error) {
	row, err := d.q.CountFailure(ctx, hashSubject(subject), window.Seconds())
	return failures(db.FailuresRow(row)), err
}

// ClearFailures forgets a subject's count.
func (d Directory) ClearFailures(ctx context.Context, subject string) error {
	return d.q.ClearFailures(ctx, hashSubject(subject))
}

// PruneFailures deletes some lapsed counts. It waits for no lock, so it cannot
// deadlock as the last step of a transaction.
func (d Directory) PruneFailures(ctx context.Context) error {
	return d.q.PruneFailures(ctx)
}

func failures(row db.FailuresRow) Failures {
	return Failures{Count: row.Failures, ResetsIn: time.Duration(row.SecondsLeft) * time.Second}
}

// hashSubject keeps what people typed, at times their password, out of the table.
func hashSubject(subject string) []byte {
	sum := sha256.Sum256([]byte(subject))
	return sum[:]
}
