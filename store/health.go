package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/model"
)

// ServerVersion returns PostgreSQL's version, as it states it.
func (d Directory) ServerVersion(ctx context.Context) (string, error) {
	return d.q.ServerVersion(ctx)
}

// RedisMarks returns the marks that were saved last. At first there are none.
func (d Directory) RedisMarks(ctx context.Context) (model.RedisMarks, error) {
	row, err := d.q.RedisMarks(ctx)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return model.RedisMarks(row), err
}

// SaveRedisMarks replaces the marks, but keeps a later loss that another process found.
func (d Directory) SaveRedisMarks(ctx context.Context, marks model.RedisMarks) error {
	return d.q.SaveRedisMarks(ctx, marks.Marks, marks.LostAt)
}
