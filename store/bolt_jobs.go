package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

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
	return slices.Concat(terminated(string(job.Kind)), be64(uint64(max(job.Due.UnixMicro(), 0))), be64(id))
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
