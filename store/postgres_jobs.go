package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

// queueJobs stores jobs in order, each as if it had been claimed claims times.
// Those with a lane wait for queuePromotion.
func queueJobs(batch *pgx.Batch, jobs []storedJob, claims int) {
	n := len(jobs)
	if n == 0 {
		return
	}
	kinds, due, failures := make([]string, n), make([]time.Time, n), make([]int, n)
	lanes, payloads := make([][]byte, n), make([][]byte, n)
	for i, job := range jobs {
		kinds[i], lanes[i], due[i], failures[i], payloads[i] = string(job.Kind), []byte(job.Lane), job.Due, job.Failures, job.Payload
	}
	batch.Queue(`
		INSERT INTO countersign_jobs (kind, lane, head, due, failures, claims, payload)
		SELECT kind, nullif(lane, ''), lane = '', due, failures, $6, payload
		FROM unnest($1::text[], $2::bytea[], $3::timestamptz[], $4::integer[], $5::bytea[])
			WITH ORDINALITY AS job (kind, lane, due, failures, payload, n)
		ORDER BY n`, kinds, lanes, due, failures, payloads, claims)
}

func queueResult(batch *pgx.Batch, c *changes) {
	if job := c.finished; job != nil {
		batch.Queue(`DELETE FROM countersign_jobs WHERE id = $1`, job.id)
	}
	if job := c.postponed; job != nil {
		batch.Queue(`UPDATE countersign_jobs SET due = $2, failures = $3, lease = NULL WHERE id = $1`,
			job.id, job.stored.Due, job.stored.Failures)
	}
}

// queuePromotion marks the first job of each lane as its head. Only heads are in
// the due index, so finding work costs the same however much is waiting.
func queuePromotion(batch *pgx.Batch, lanes []string) {
	if len(lanes) == 0 {
		return
	}
	names := make([][]byte, len(lanes))
	for i, lane := range lanes {
		names[i] = []byte(lane)
	}
	// With "lane = name", the planner may walk every job by ID instead.
	batch.Queue(`
		UPDATE countersign_jobs SET head = true
		WHERE NOT head AND id = ANY (ARRAY(
			SELECT first.id FROM unnest($1::bytea[]) AS name, LATERAL (
				SELECT lane, id FROM countersign_jobs WHERE lane >= name ORDER BY lane, id LIMIT 1
			) AS first WHERE first.lane = name))`, names)
}

const sqlClaim = `
	UPDATE countersign_jobs SET claims = claims + 1, lease = clock_timestamp() + $8::interval
	WHERE id = ANY (ARRAY(
		SELECT job.id FROM unnest($3::text[], $4::integer[]) AS room (kind, free), LATERAL (
			SELECT id FROM countersign_jobs
			WHERE head AND kind = room.kind AND due <= $5 AND id <> ALL ($6::bigint[])
				AND (lease IS NULL OR $7 AND lease < now())
			ORDER BY due, id LIMIT room.free
			FOR UPDATE SKIP LOCKED
		) AS job WHERE ` + sqlIsCurrent + `))
	RETURNING id, claims, kind, lane, due, failures, payload`

// sqlSurvey steps through the due index from one backlog to the next, so its cost does not
// depend on how many jobs each holds. A backlog in a share ends in a hash of 16 characters.
const sqlSurvey = `
	WITH RECURSIVE backlog (name) AS (
		SELECT min(kind) FROM countersign_jobs WHERE head
		UNION ALL
		SELECT (
			SELECT min(kind) FROM countersign_jobs WHERE head AND kind > CASE
				WHEN left(name, -16) = ANY ($1::text[]) THEN left(name, -16) || '` + afterHashes + `' ELSE name END)
		FROM backlog WHERE name IS NOT NULL
	)
	SELECT name, (
		SELECT true FROM countersign_jobs
		WHERE head AND kind = name AND due <= $2 AND id <> ALL ($3::bigint[]) AND (lease IS NULL OR $4 AND lease < now())
		ORDER BY due LIMIT 1
	) IS NOT NULL, (
		SELECT min(due) FROM countersign_jobs WHERE head AND kind = name AND due > $2
	) FROM backlog WHERE name IS NOT NULL AND left(name, -16) <> ALL ($1) ORDER BY name`

func (b *pgBackend) survey(ctx context.Context, now time.Time, full []string) (ready []backlog, next time.Time, err error) {
	err = b.lookForJobs(ctx, func(ctx context.Context, conn *pgxpool.Conn, running []uint64) error {
		var name backlog
		var isReady bool
		var due pgtype.Timestamptz
		ready = nil
		rows, _ := conn.Query(ctx, sqlSurvey, full, now, running, b.leases.mayTakeOver()) // ForEachRow returns its error
		_, err := pgx.ForEachRow(rows, []any{&name, &isReady, &due}, func() error {
			if next = earlier(next, due.Time); isReady {
				ready = append(ready, name)
			}
			return nil
		})
		return err
	})
	return ready, next, err
}

func (b *pgBackend) claim(ctx context.Context, now time.Time, room map[backlog]int) (jobs []*Job, err error) {
	var kinds []string
	var free []int
	for name, n := range room {
		kinds, free = append(kinds, string(name)), append(free, n)
	}
	err = b.lookForJobs(ctx, func(ctx context.Context, conn *pgxpool.Conn, running []uint64) error {
		adopted := b.adopted.Load()
		var batch pgx.Batch
		batch.Queue(sqlClaim, adopted.digest, adopted.ticket, kinds, free, now, running, b.leases.mayTakeOver(), leaseTime).
			Query(collect(&jobs, scanJob))
		return conn.SendBatch(ctx, &batch).Close()
	})
	return jobs, err
}

// lookForJobs gives fn the IDs of the jobs that this process is running.
func (b *pgBackend) lookForJobs(ctx context.Context, fn func(context.Context, *pgxpool.Conn, []uint64) error) error {
	// A claim that was abandoned halfway would keep its jobs until their leases ran out.
	err := call(context.WithoutCancel(ctx), b.upkeep, func(ctx context.Context, conn *pgxpool.Conn) error {
		running, _ := tokens(b.leases.snapshot())
		return fn(ctx, conn, running)
	})
	if err != nil {
		b.leases.noteOutage()
	}
	return err
}

func scanJob(row pgx.CollectableRow) (*Job, error) {
	var job Job
	var lane, payload []byte
	err := row.Scan(&job.id, &job.claim, &job.stored.Kind, &lane, &job.stored.Due, &job.stored.Failures, &payload)
	job.stored.Lane, job.stored.Payload, job.rerun = string(lane), payload, job.claim > 1
	return &job, err
}
