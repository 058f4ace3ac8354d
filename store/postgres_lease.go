package store

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A lease decides only when a job may be taken over. Safety rests on the claim
// counter: an attempt holds its job until another claims it, however late it is.
const (
	leaseTime = 5 * time.Second
	heartbeat = time.Second

	// An outage lets every lease run out. outageGrace gives their holders time to
	// renew them once the database is back.
	outageGrace = 3 * time.Second
)

// pgLeases are those of the jobs that this process is running.
type pgLeases struct {
	mu     sync.Mutex
	held   map[uint64]lease
	outage time.Time // when the database was last found away
}

type lease struct {
	job  *Job
	lost func()
}

func (l *pgLeases) snapshot() map[uint64]lease {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.held)
}

// tokens lists the jobs and their claims. Neither list is nil, which SQL would
// read as null.
func tokens(held map[uint64]lease) (ids []uint64, claims []int64) {
	ids, claims = []uint64{}, []int64{}
	for id, l := range held {
		ids, claims = append(ids, id), append(claims, l.job.claim)
	}
	return ids, claims
}

func (l *pgLeases) noteOutage() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outage = time.Now()
}

func (l *pgLeases) mayTakeOver() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.outage) > outageGrace
}

func (b *pgBackend) hold(job *Job, lost func()) (unclaim func()) {
	b.leases.mu.Lock()
	defer b.leases.mu.Unlock()
	b.leases.held[job.id] = lease{job, lost}
	return func() {
		if !job.finished.Load() {
			b.giveBack(job)
		}
		b.leases.mu.Lock()
		defer b.leases.mu.Unlock()
		delete(b.leases.held, job.id)
	}
}

// giveBack lets another replica start job without waiting out its lease.
func (b *pgBackend) giveBack(job *Job) {
	err := call(context.Background(), b.upkeep, func(ctx context.Context, conn *pgxpool.Conn) error {
		var batch pgx.Batch
		batch.Queue(`UPDATE countersign_jobs SET lease = NULL WHERE id = $1 AND claims = $2 AND lease IS NOT NULL`, job.id, job.claim)
		b.queueNotify(&batch, jobsTopic)
		return conn.SendBatch(ctx, &batch).Close()
	})
	if err != nil {
		b.log.Warn("cannot release a job; its lease will run out", "kind", job.stored.Kind.queue(), "error", err)
	}
}

func (b *pgBackend) renewLeases(ctx context.Context) {
	held := b.leases.snapshot()
	if len(held) == 0 {
		return
	}
	ids, claims := tokens(held)
	var kept []uint64
	err := call(ctx, b.upkeep, func(ctx context.Context, conn *pgxpool.Conn) error {
		// A job whose row is locked is committing, which renews it. Waiting for one
		// would put the other leases at risk.
		var batch pgx.Batch
		batch.Queue(`
			UPDATE countersign_jobs SET lease = clock_timestamp() + $3::interval
			WHERE id = ANY (ARRAY(`+sqlStillHeld+` AND lease IS NOT NULL FOR UPDATE SKIP LOCKED))`, ids, claims, leaseTime)
		batch.Queue(sqlStillHeld, ids, claims).Query(collect(&kept, pgx.RowTo[uint64]))
		return conn.SendBatch(ctx, &batch).Close()
	})
	if err != nil {
		b.leases.noteOutage()
		if ctx.Err() == nil {
			b.log.Warn("cannot renew the leases of running jobs", "error", err)
		}
		return
	}
	for _, id := range kept {
		delete(held, id)
	}
	for _, l := range held {
		l.lost()
	}
}

const sqlStillHeld = `
	SELECT id FROM countersign_jobs
	WHERE id = ANY ($1::bigint[]) AND claims = ($2::bigint[])[array_position($1, id)]`

// queueFence fails the batch unless the attempt still holds its job. The row
// stays locked, so no other can claim it before the batch commits.
func queueFence(batch *pgx.Batch, job *Job) {
	batch.Queue(`
		WITH held AS (
			UPDATE countersign_jobs SET lease = clock_timestamp() + $3::interval
			WHERE id = $1 AND claims = $2 AND lease IS NOT NULL RETURNING id
		)
		SELECT countersign_require(EXISTS (SELECT FROM held), $4)`, job.id, job.claim, leaseTime, codeSuperseded)
}

func (b *pgBackend) confirm(ctx context.Context, job *Job) error {
	return refusal(call(ctx, b.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		var batch pgx.Batch
		b.queueConfigCheck(&batch, b.adopted.Load())
		queueFence(&batch, job)
		return conn.SendBatch(ctx, &batch).Close()
	}))
}
