package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"go.etcd.io/bbolt"
)

// boltJobs keeps only the head of each lane in the due index, so finding work
// costs the same however much is waiting.
type boltJobs struct {
	jobs, lanes, due *bbolt.Bucket
}

func jobsIn(tx *bbolt.Tx) boltJobs {
	return boltJobs{tx.Bucket(jobsBucket), tx.Bucket(lanesBucket), tx.Bucket(dueBucket)}
}

func terminated(name string) []byte { return append([]byte(name), 0) }

func dueKey(id uint64, job storedJob) []byte {
	return slices.Concat(terminated(job.Kind), be64(uint64(max(job.Due.UnixMicro(), 0))), be64(id))
}

func laneKey(id uint64, job storedJob) []byte { return slices.Concat(terminated(job.Lane), be64(id)) }

func trailingID(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

func (b boltJobs) apply(c *changes) error {
	for _, job := range c.fences {
		// Its own Finish landed although that commit reported failure.
		if b.jobs.Get(be64(job.id)) == nil {
			return ErrSuperseded
		}
	}
	for _, job := range c.jobs {
		if err := b.add(job); err != nil {
			return err
		}
	}
	switch {
	case c.finished != nil:
		return b.finish(c.finished.id)
	case c.postponed != nil:
		return b.postpone(c.postponed.id, c.postponed.stored)
	}
	return nil
}

func (b boltJobs) get(id uint64) (job storedJob, found bool, err error) {
	data := b.jobs.Get(be64(id))
	if data == nil {
		return job, false, nil
	}
	if err := json.Unmarshal(data, &job); err != nil {
		return job, false, fmt.Errorf("job %d is damaged: %w", id, err)
	}
	return job, true, nil
}

func (b boltJobs) put(id uint64, job storedJob) error {
	data, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return b.jobs.Put(be64(id), data)
}

func (b boltJobs) head(lane string) (id uint64, found bool) {
	cursor, prefix := b.lanes.Cursor(), terminated(lane)
	for k, _ := cursor.Seek(prefix); bytes.HasPrefix(k, prefix); k, _ = cursor.Next() {
		if len(k) == len(prefix)+8 { // not a longer name that holds a zero byte
			return trailingID(k), true
		}
	}
	return 0, false
}

func (b boltJobs) add(job storedJob) error {
	id, err := b.jobs.NextSequence()
	if err != nil {
		return err
	}
	if err := b.put(id, job); err != nil {
		return err
	}
	if job.Lane != "" {
		_, waits := b.head(job.Lane)
		if err := b.lanes.Put(laneKey(id, job), nil); err != nil || waits {
			return err
		}
	}
	return b.due.Put(dueKey(id, job), nil)
}

func (b boltJobs) finish(id uint64) error {
	job, found, err := b.get(id)
	if !found {
		return err
	}
	err = errors.Join(b.jobs.Delete(be64(id)), b.due.Delete(dueKey(id, job)), b.lanes.Delete(laneKey(id, job)))
	nextID, waiting := b.head(job.Lane)
	if err != nil || !waiting {
		return err
	}
	next, _, err := b.get(nextID)
	if err != nil {
		return err
	}
	return b.due.Put(dueKey(nextID, next), nil)
}

func (b boltJobs) postpone(id uint64, later storedJob) error {
	job, found, err := b.get(id)
	if !found {
		return err
	}
	return errors.Join(b.due.Delete(dueKey(id, job)), b.put(id, later), b.due.Put(dueKey(id, later), nil))
}

// boltClaims live in memory: one process holds the file, and its claims should
// die with it.
type boltClaims struct {
	mu        sync.Mutex
	inherited uint64          // jobs up to this ID predate the process
	running   map[uint64]bool // false for a job that was tried and is still stored
}

func (b *boltBackend) claim(_ context.Context, now time.Time, room map[string]int) (claimed []*Job, next time.Time, err error) {
	// The snapshot opens under the mutex, so it cannot show a job that has since
	// finished and been unclaimed.
	c := &b.claims
	c.mu.Lock()
	defer c.mu.Unlock()
	err = b.guard.view(b.db, func(tx *bbolt.Tx) error {
		if err := cmp.Or(b.guard.err(), checkNotMoved(tx)); err != nil {
			return err
		}
		jobs := jobsIn(tx)
		for kind, free := range room {
			cursor, prefix := jobs.due.Cursor(), terminated(kind)
			for k, _ := cursor.Seek(prefix); free > 0 && bytes.HasPrefix(k, prefix); k, _ = cursor.Next() {
				id := trailingID(k)
				running, tried := c.running[id]
				if running {
					continue
				}
				if due := dueOf(k[len(prefix):]); due.After(now) {
					if next.IsZero() || due.Before(next) {
						next = due
					}
					break
				}
				stored, _, err := jobs.get(id)
				if err != nil {
					return err
				}
				claimed = append(claimed, &Job{id: id, stored: stored, rerun: tried || id <= c.inherited})
				free--
			}
		}
		return nil
	})
	if err != nil {
		return nil, next, err
	}
	for _, job := range claimed {
		c.running[job.id] = true
	}
	return claimed, next, nil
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
