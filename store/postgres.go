package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
)

// pgBackend leaves every question between replicas to PostgreSQL: advisory locks
// for exclusion, row locks for claims, and its clock for leases.
type pgBackend struct {
	pool *pgxpool.Pool
	// upkeep serves claims and leases, so that a busy pool loses no job.
	upkeep *pgxpool.Pool
	schema string
	log    *slog.Logger

	// Transactions that want the same lock queue here, not on connections.
	locks  lockTable
	leases pgLeases

	adopting sync.Mutex
	adopted  atomic.Pointer[adoption]

	stop       context.CancelFunc
	background sync.WaitGroup
}

func openPostgres(ctx context.Context, url string, readOnly bool, wake *signals, log *slog.Logger) (_ backend, err error) {
	config, err := poolConfig(url, readOnly)
	if err != nil {
		return nil, err
	}
	if err := requireSessions(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	b := &pgBackend{log: log, leases: pgLeases{held: map[uint64]lease{}}}
	b.adopted.Store(&adoption{ticket: rand.Text()})
	if b.pool, err = pgxpool.NewWithConfig(ctx, config.Copy()); err != nil {
		return nil, err
	}
	config.MaxConns, config.MinConns, config.MinIdleConns = upkeepConns, 0, 0
	if b.upkeep, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		b.pool.Close()
		return nil, err
	}
	if err := b.prepare(ctx, readOnly); err != nil {
		b.pool.Close()
		b.upkeep.Close()
		return nil, err
	}

	ctx, b.stop = context.WithCancel(context.Background())
	b.background.Go(func() { every(ctx, signalPoll, wake.raiseAll) })
	if !readOnly {
		b.background.Go(func() { b.listen(ctx, config.ConnConfig, wake) })
		b.background.Go(func() { every(ctx, jobPoll, func() { wake.raise(jobsTopic) }) })
		b.background.Go(func() { every(ctx, heartbeat, func() { b.renewLeases(ctx) }) })
		b.background.Go(func() { every(ctx, heartbeat, func() { b.evictStalled(ctx) }) })
	}
	return b, nil
}

func (b *pgBackend) close() error {
	b.stop()
	b.background.Wait()
	b.upkeep.Close()
	b.pool.Close()
	return nil
}

// A lockClass keeps the store's own advisory locks apart from its callers'.
// Whoever takes several takes them in this order, and all before any row lock.
type lockClass byte

const (
	schemaLock lockClass = iota
	callerLock
	configLock
	laneLock
)

// lockKeys hashes names to advisory lock keys, in the order to take them. The
// keys belong to the whole database, hence the schema. A collision costs only a
// needless wait.
func lockKeys[S ~string](schema string, class lockClass, names ...S) []int64 {
	keys := make([]int64, len(names))
	for i, name := range names {
		sum := sha256.Sum256(fmt.Appendf(nil, "countersign\x00%s\x00%d\x00%s", schema, class, name))
		keys[i] = int64(binary.BigEndian.Uint64(sum[:])) //nolint:gosec // any 64 bits will do
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

const (
	sqlBegin      = `BEGIN ISOLATION LEVEL READ COMMITTED`
	sqlLock       = `SELECT pg_advisory_xact_lock(key) FROM unnest($1::bigint[]) AS key`
	sqlLockShared = `SELECT pg_advisory_xact_lock_shared(key) FROM unnest($1::bigint[]) AS key`
)
