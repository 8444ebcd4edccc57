package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// errPooled is why nothing listens behind a pooler: the next transaction, anyone's, would get the notifications.
var errPooled = errors.New("notifications do not cross a connection pooler, so changes arrive by polling")

// behindPooler reports whether PgBouncer or its like stands in front of
// PostgreSQL. A pooler greets a client with a process id that it made up.
// Without this, an operator who only points the URL at a pooler would leave a LISTEN and prepared
// statements on connections that others use next (e2e.TestBehindPgBouncerInTransactionMode).
func behindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()
	var actual uint32
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&actual); err != nil {
		return false, fmt.Errorf("connect to PostgreSQL: %w", err)
	}
	return actual != conn.PgConn().PID(), nil
}
