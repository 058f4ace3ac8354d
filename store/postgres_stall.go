package store

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"
)

// sqlMarkWriter makes a session known as a store's, with a shared lock that blocks
// nothing. Its key spells "CSgn"; keys in two parts never meet those of lockKeys.
const sqlMarkWriter = `SELECT pg_advisory_lock_shared(1129539438, 1);`

const sqlEvict = `
	SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
	WHERE datname = current_database() AND usename = current_user
		AND state = 'active' AND wait_event = 'ClientRead' AND state_change < now() - interval '2s'
		AND pid = ANY (ARRAY(
			SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (1129539438, 1, 2)))`

// evictStalled ends the sessions of a replica that froze partway through sending a
// batch. The server counts those as neither idle nor running, so none of its own
// timeouts would free their locks.
func (b *pgBackend) evictStalled(ctx context.Context) {
	var ended int
	// A database that is away is reported by those who need it.
	_ = call(ctx, b.upkeep, func(ctx context.Context, conn *pgxpool.Conn) error {
		return conn.QueryRow(ctx, sqlEvict).Scan(&ended)
	})
	if ended > 0 {
		b.log.Warn("ended the database sessions of a stalled replica", "sessions", ended)
	}
}
