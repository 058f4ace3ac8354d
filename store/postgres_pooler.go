package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A poolerError gives its cause and its fix apart too, as doctor prints them.
type poolerError struct{}

func (e poolerError) Error() string { return e.Cause() + ". " + e.Fix() }

func (poolerError) Cause() string {
	return "its address leads to a connection pooler in transaction mode, and the store needs sessions of its own for its locks and signals"
}

func (poolerError) Fix() string {
	return "Point store.postgres at PostgreSQL itself or at a pool in session mode (PgBouncer's pool_mode = session). An action's database may stay behind this pooler."
}

// requireSessions fails unless each connection has a session of its own. It comes before
// any setting or lock, which a pooler would leave on sessions that other programs get.
func requireSessions(ctx context.Context, config *pgx.ConnConfig) error {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	config = config.Copy()
	config.AfterConnect, config.DefaultQueryExecMode = nil, pgx.QueryExecModeSimpleProtocol

	first, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer hangUp(first)
	// A pooler makes up the process ID that it announces, so the true one proves that there is none.
	if session, err := sessionOf(ctx, first); err != nil || session == first.PgConn().PID() {
		return err
	}
	second, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer hangUp(second)

	// A pooler that reuses its latest session gives both connections the same one. A pooler
	// that takes its sessions in turn moves a connection from one to the next.
	const rounds = 8
	sessions, owners := map[*pgx.Conn]uint32{}, map[uint32]*pgx.Conn{}
	for range rounds {
		for _, conn := range []*pgx.Conn{first, first, second} {
			session, err := sessionOf(ctx, conn)
			if err != nil {
				return err
			}
			if before, seen := sessions[conn]; seen && before != session || !seen && owners[session] != nil {
				return poolerError{}
			}
			sessions[conn], owners[session] = session, conn
		}
	}
	return nil
}

func sessionOf(ctx context.Context, conn *pgx.Conn) (pid uint32, err error) {
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`).Scan(&pid)
	return pid, err
}
