package store

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync"
	"time"

	"go.etcd.io/bbolt"
)

// boltClaims live in memory: one process holds the file, and its claims should
// die with it.
type boltClaims struct {
	mu        sync.Mutex
	inherited uint64          // jobs up to this ID predate the process
	running   map[uint64]bool // false for a job that was tried and is still stored
}

// dueKeyTail is the length of what follows the backlog in a key of the due index.
const dueKeyTail = 1 + 8 + 8

// backlogs yields each one from start on, with the time at which its first job is due. It
// passes over the shares that are full.
func (b boltJobs) backlogs(start string, full []string) iter.Seq2[backlog, time.Time] {
	return func(yield func(backlog, time.Time) bool) {
		cursor := b.due.Cursor()
		for k, _ := cursor.Seek([]byte(start)); k != nil; k, _ = cursor.Seek([]byte(start)) {
			name := backlog(k[:len(k)-dueKeyTail])
			if slices.Contains(full, name.share()) {
				start = name.share() + afterHashes
			} else if start = string(name) + "\x01"; !yield(name, dueOf(k[len(name)+1:])) {
				return
			}
		}
	}
}

// nextDue is when the first of the backlog's jobs that is not due yet will be, or zero.
func (b boltJobs) nextDue(name backlog, now time.Time) time.Time {
	prefix := terminated(string(name))
	k, _ := b.due.Cursor().Seek(dueKey(math.MaxUint64, storedJob{Kind: name, Due: now}))
	if !bytes.HasPrefix(k, prefix) {
		return time.Time{}
	}
	return dueOf(k[len(prefix):])
}

// claimable returns the first of the backlog's jobs that are due and not running, up to limit.
func (c *boltClaims) claimable(jobs boltJobs, name backlog, now time.Time, limit int) (ids []uint64) {
	cursor, prefix := jobs.due.Cursor(), terminated(string(name))
	for k, _ := cursor.Seek(prefix); len(ids) < limit && bytes.HasPrefix(k, prefix) && !dueOf(k[len(prefix):]).After(now); k, _ = cursor.Next() {
		if id := trailingID(k); !c.running[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

// viewJobs needs the lock of the claims. A snapshot that opened before it could show a job
// that has since finished and been unclaimed.
func (b *boltBackend) viewJobs(fn func(boltJobs) error) error {
	return b.guard.view(b.db, func(tx *bbolt.Tx) error {
		if err := cmp.Or(b.guard.err(), checkNotMoved(tx)); err != nil {
			return err
		}
		return fn(jobsIn(tx))
	})
}

func (b *boltBackend) survey(_ context.Context, now time.Time, full []string) (ready []backlog, next time.Time, err error) {
	b.claims.mu.Lock()
	defer b.claims.mu.Unlock()
	err = b.viewJobs(func(jobs boltJobs) error {
		for name := range jobs.backlogs("", full) {
			if next = earlier(next, jobs.nextDue(name, now)); len(b.claims.claimable(jobs, name, now, 1)) > 0 {
				ready = append(ready, name)
			}
		}
		return nil
	})
	return ready, next, err
}

func (b *boltBackend) claim(_ context.Context, now time.Time, room map[backlog]int) (claimed []*Job, err error) {
	c := &b.claims
	c.mu.Lock()
	defer c.mu.Unlock()
	err = b.viewJobs(func(jobs boltJobs) error {
		for name, free := range room {
			for _, id := range c.claimable(jobs, name, now, free) {
				stored, _, err := jobs.get(id)
				if err != nil {
					return err
				}
				_, tried := c.running[id]
				claimed = append(claimed, &Job{id: id, stored: stored, rerun: tried || id <= c.inherited})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, job := range claimed {
		c.running[job.id] = true
	}
	return claimed, nil
}

func (b *boltBackend) hold(job *Job, _ func()) (unclaim func()) {
	return func() {
		b.claims.mu.Lock()
		defer b.claims.mu.Unlock()
		if job.finished.Load() {
			delete(b.claims.running, job.id)
		} else {
			b.claims.running[job.id] = false
		}
	}
}

// confirm has nothing to ask: no other process can take a job.
func (b *boltBackend) confirm(context.Context, *Job) error { return nil }
