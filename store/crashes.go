package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A job can kill its process, as by using up the memory, and would then kill the next one
// too. So each attempt after a job's first is counted before it begins, and the count is
// dropped when an attempt ends. What is left in the store is a count of crashes. First
// attempts are not counted, since that would cost every job a commit. So a job is set aside
// after four crashes. A clean stop, an outage of the store and a paused replica are no crashes.
const (
	crashesToSetAside = 3
	setAsideWait      = time.Hour

	// Jobs that were running at a counted crash start one at a time. Most of the harmless
	// ones have then ended before the one that causes the crash starts.
	suspectStartTime = time.Second
)

var (
	crashCounts = Table[crashCount]("store.crashes")

	errKeepsCrashing = errors.New("the job was running at each of the last crashes")
)

type crashCount struct {
	// Job includes a hash of the job, because a restore or a move gives out IDs anew.
	Job     string `json:"job"`
	Crashes int    `json:"crashes"`
}

func (c crashCount) Key() string { return c.Job }
func (c crashCount) Lock() Lock  { return Lock("store/crashes/" + c.Job) }

// SetAside reports whether the job was running at each of the last few crashes. Its handler
// should then tell someone and finish the job without doing its work. If that attempt ends
// in a crash too, the job waits for an hour.
func (j *Job) SetAside() bool { return j.crashes >= crashesToSetAside }

// startSuspect lets one of the pool's jobs wait at the limit at a time. So the pools take
// turns, and many jobs that hang in one keep no other waiting for long.
func (p *pool) startSuspect(ctx context.Context, suspects startLimit) (leave func()) {
	p.nextSuspect <- struct{}{} // its holder lets go when ctx ends
	defer func() { <-p.nextSuspect }()
	return suspects.enter(ctx)
}

func (j *Job) crashKey() string {
	return fmt.Sprint(j.id, "/", shortHash(string(j.stored.Kind)+string(j.stored.Payload)))
}

func (s *Store) readCrashes(ctx context.Context, job *Job) error {
	return s.View(ctx, func(tx *Tx) error {
		stored, _ := crashCounts.Get(tx, job.crashKey())
		job.crashes = stored.Crashes
		return nil
	})
}

// countAttempt stores the count that a crash during this attempt would leave.
func (s *Store) countAttempt(ctx context.Context, job *Job) error {
	count := crashCount{job.crashKey(), job.crashes + 1}
	return s.Update(ctx, []Lock{count.Lock()}, func(tx *Tx) error {
		tx.changes = changes{fences: []*Job{job}, anyConfig: true}
		crashCounts.Put(tx, count)
		return nil
	})
}

// dropCount is for an attempt that ended and could not record that, as when the store was away
// or another replica took the job over. Neither is a crash. It keeps trying until ctx ends.
func (s *Store) dropCount(ctx context.Context, job *Job) {
	count := crashCount{Job: job.crashKey()}
	drop := func(tx *Tx) error {
		tx.changes = changes{anyConfig: true}
		if _, counted := crashCounts.Get(tx, count.Key()); counted {
			job.uncount(tx, false)
		}
		return nil
	}
	for s.Update(context.WithoutCancel(ctx), []Lock{count.Lock()}, drop) != nil && ctx.Err() == nil {
		pause(ctx)
	}
}

// uncount takes back what countAttempt stored. A job that is set aside stays so until it is finished.
func (j *Job) uncount(tx *Tx, finished bool) {
	if !j.rerun {
		return
	}
	count := crashCount{Job: j.crashKey(), Crashes: crashesToSetAside}
	change := write{table: string(crashCounts), key: count.Key()}
	if j.SetAside() && !finished {
		change.value = encode(tx, count)
	}
	tx.put(change) // the job's claim guards it, in place of the record's lock
}
