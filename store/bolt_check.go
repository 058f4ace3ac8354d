package store

import (
	"encoding/binary"
	"fmt"
)

func (t *boltTxn) check() error {
	if err := jobsIn(t.snapshot).check(); err != nil {
		return err
	}
	// bbolt's own check reads the list of free pages, which a writer would be changing.
	if !t.snapshot.DB().IsReadOnly() {
		return nil
	}
	var first error
	for err := range t.snapshot.Check() {
		if first == nil {
			first = damaged(fmt.Sprintf("%.200v", err))
		}
	}
	return first
}

// check compares the jobs with their indexes. A job that those lack would never run.
func (b boltJobs) check() error {
	var inLanes, due int
	begun := map[string]bool{}
	err := b.each(func(id uint64, job storedJob) error {
		indexed := true
		if job.Lane != "" {
			inLanes, indexed = inLanes+1, b.lanes.Get(laneKey(id, job)) != nil
		}
		if job.Lane == "" || !begun[job.Lane] {
			begun[job.Lane] = true
			due, indexed = due+1, indexed && b.due.Get(dueKey(id, job)) != nil
		}
		if !indexed {
			return damaged(fmt.Sprintf("job %d is in no queue", id))
		}
		return nil
	})
	if err == nil && (b.lanes.Inspect().KeyN != inLanes || b.due.Inspect().KeyN != due) {
		return damaged("a queue lists a job that is not there")
	}
	return err
}

// each goes in the order of IDs, which is the order within every lane.
func (b boltJobs) each(fn func(id uint64, job storedJob) error) error {
	return b.jobs.ForEach(func(key, _ []byte) error {
		id := binary.BigEndian.Uint64(key)
		job, _, err := b.get(id)
		if err != nil {
			return err
		}
		return fn(id, job)
	})
}
