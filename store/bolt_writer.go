package store

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"go.etcd.io/bbolt"
)

const (
	// maxBatch bounds how long the first in a batch waits for the last.
	maxBatch = 512
	// appendFill is how full a page is left when a table grows at its end, as most do, since
	// IDs sort by time. bbolt would leave half. The rest is room for records to grow.
	appendFill = 0.85
)

// boltWriter commits whatever has queued while it was busy, so a lone caller
// waits for no timer and a crowd shares one fsync.
type boltWriter struct {
	db       *bbolt.DB
	guard    *damageGuard
	queue    chan submission
	stopOnce sync.Once
	stopping chan struct{}
	stopped  chan struct{}
}

type submission struct {
	changes *changes
	result  chan error
}

func startBoltWriter(db *bbolt.DB, fuse *damageGuard) *boltWriter {
	w := &boltWriter{db: db, guard: fuse, queue: make(chan submission), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go w.run()
	return w
}

func (w *boltWriter) stop() {
	w.stopOnce.Do(func() { close(w.stopping) })
	<-w.stopped
}

func (w *boltWriter) submit(ctx context.Context, c *changes) error {
	s := submission{c, make(chan error, 1)}
	select {
	case w.queue <- s:
	case <-w.stopping:
		return errors.New("the store is closed")
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-s.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *boltWriter) run() {
	defer close(w.stopped)
	for {
		select {
		case first := <-w.queue:
			w.commit(w.gather(first))
		case <-w.stopping:
			return
		}
	}
}

func (w *boltWriter) gather(first submission) []submission {
	runtime.Gosched() // under load this makes for fewer and fuller commits; otherwise it is free
	batch := []submission{first}
	for len(batch) < maxBatch {
		select {
		case s := <-w.queue:
			batch = append(batch, s)
		default:
			return batch
		}
	}
	return batch
}

func (w *boltWriter) commit(batch []submission) {
	culprit := -1
	err := w.guard.update(w.db, func(tx *bbolt.Tx) error {
		if err := checkNotMoved(tx); err != nil {
			return err
		}
		for i, s := range batch {
			if err := applyChanges(tx, s.changes); err != nil {
				culprit = i
				return err
			}
		}
		return nil
	})
	if culprit >= 0 && len(batch) > 1 {
		// One bad change fails alone.
		batch[culprit].result <- err
		w.commit(slices.Delete(batch, culprit, culprit+1))
		return
	}
	for _, s := range batch {
		s.result <- err
	}
}

func applyChanges(tx *bbolt.Tx, c *changes) error {
	for _, w := range c.writes {
		if err := applyWrite(tx, w); err != nil {
			return err
		}
	}
	if err := appendLog(tx, c.log); err != nil {
		return err
	}
	return jobsIn(tx).apply(c)
}

func applyWrite(tx *bbolt.Tx, w write) error {
	table, err := tx.Bucket(recordsBucket).CreateBucketIfNotExists([]byte(w.table))
	if err != nil {
		return err
	}
	key := []byte(w.key)
	if w.value == nil {
		return table.Delete(key)
	}
	switch next, stored := table.Cursor().Seek(key); {
	case next == nil:
		table.FillPercent = appendFill
	case bytes.Equal(next, key) && bytes.Equal(stored, w.value):
		return nil // a Put would rewrite its page, and each page above it
	}
	return table.Put(key, w.value)
}

func appendLog(tx *bbolt.Tx, entries [][]byte) error {
	if len(entries) == 0 {
		return nil
	}
	log := tx.Bucket(logBucket)
	log.FillPercent = 1 // append only
	head := boltLogHead(tx)
	for _, data := range entries {
		head = head.Next(data)
		if err := log.Put(be64(head.Seq), slices.Concat(head.Hash, data)); err != nil {
			return err
		}
	}
	return tx.Bucket(metaBucket).Put(logHeadKey, slices.Concat(be64(head.Seq), head.Hash))
}
