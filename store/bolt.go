package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
)

var (
	metaBucket    = []byte("meta")
	recordsBucket = []byte("records") // holds one bucket for each table
	logBucket     = []byte("log")     // seq: hash, data
	jobsBucket    = []byte("jobs")    // id: storedJob
	lanesBucket   = []byte("lanes")   // lane, 0, id
	dueBucket     = []byte("due")     // kind, 0, time, id; only jobs that head their lanes

	formatKey  = []byte("format")
	logHeadKey = []byte("log_head") // seq, hash
	movedKey   = []byte("moved")    // set by Migrate
)

// boltBackend runs each transaction's function in its caller's goroutine, under
// real locks, and leaves only the finished changes to the single writer.
type boltBackend struct {
	db     *bbolt.DB
	locks  lockTable
	writer *boltWriter
	claims boltClaims
	guard  damageGuard
}

func openBolt(path string, readOnly bool) (backend, error) {
	b, err := openBoltFile(path, readOnly)
	if err != nil {
		return nil, err
	}
	if !readOnly {
		if err = b.db.View(checkNotMoved); err == nil {
			err = b.guard.run(b.raiseFormat)
		}
		if err != nil {
			return nil, errors.Join(err, b.close())
		}
	}
	return b, nil
}

func openBoltFile(path string, readOnly bool) (*boltBackend, error) {
	if !readOnly {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
	}
	before, missing := os.Stat(path)
	db, err := openChecked(path, readOnly)
	if err != nil {
		return nil, err
	}
	if after, err := os.Stat(path); missing == nil && err == nil && !os.SameFile(before, after) {
		return nil, errors.Join(ErrInUse, db.Close()) // a restore replaced it during the wait for its lock
	}
	b := &boltBackend{db: db, claims: boltClaims{running: map[uint64]bool{}}}
	if err := b.guard.run(b.prepare); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	b.writer = startBoltWriter(db, &b.guard)
	return b, nil
}

// prepare checks an existing file, or lays out an empty one.
func (b *boltBackend) prepare() error {
	var empty bool
	err := b.db.View(func(tx *bbolt.Tx) error {
		first, _ := tx.Cursor().First()
		if empty = first == nil; empty {
			return nil
		}
		meta := tx.Bucket(metaBucket)
		if meta == nil || len(meta.Get(formatKey)) != 8 {
			return errors.New("it is not a Countersign store")
		}
		if err := checkFormat(binary.BigEndian.Uint64(meta.Get(formatKey))); err != nil {
			return err
		}
		b.claims.inherited = tx.Bucket(jobsBucket).Sequence()
		return nil
	})
	if err != nil || !empty {
		return err
	}
	return b.db.Update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, recordsBucket, logBucket, jobsBucket, lanesBucket, dueBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(formatKey, be64(formatVersion))
	})
}

func (b *boltBackend) close() error {
	b.writer.stop()
	return b.db.Close()
}

// adopt has nothing to record: the one process that holds the file is current.
func (b *boltBackend) adopt(context.Context, string, time.Time) error { return nil }

func (b *boltBackend) ready(ctx context.Context) error { return b.writer.submit(ctx, &changes{}) }

func (b *boltBackend) begin(ctx context.Context, locks []Lock) (transaction, error) {
	unlock, err := b.locks.acquire(ctx, locks)
	if err != nil {
		return nil, err
	}
	snapshot, err := b.db.Begin(false)
	if err != nil {
		unlock()
		return nil, err
	}
	return guardedTxn{&boltTxn{snapshot: snapshot, writer: b.writer, unlock: unlock}, &b.guard}, nil
}

type boltTxn struct {
	snapshot *bbolt.Tx
	records  *bbolt.Bucket // once it is needed; a snapshot would look it up every time
	writer   *boltWriter
	unlock   func()
}

func (t *boltTxn) table(name string) *bbolt.Bucket {
	if t.records == nil {
		t.records = t.snapshot.Bucket(recordsBucket)
	}
	return t.records.Bucket([]byte(name))
}

func (t *boltTxn) get(table, key string) ([]byte, error) {
	if bucket := t.table(table); bucket != nil {
		return bucket.Get([]byte(key)), nil
	}
	return nil, nil
}

func (t *boltTxn) scan(table string, r Range) ([]write, error) {
	bucket := t.table(table)
	if bucket == nil {
		return nil, nil
	}
	cursor := bucket.Cursor()
	k, v := cursor.Seek([]byte(r.Prefix))
	step := cursor.Next
	if r.Reverse {
		step = cursor.Prev
		if k, _ = cursor.Seek([]byte(r.end())); k == nil {
			k, v = cursor.Last()
		} else {
			k, v = cursor.Prev()
		}
	}
	var found []write
	for ; k != nil && r.contains(string(k)) && (r.Limit <= 0 || len(found) < r.Limit); k, v = step() {
		found = append(found, write{table, string(k), v})
	}
	return found, nil
}

func (t *boltTxn) logHead() (LogEntry, error) { return boltLogHead(t.snapshot), nil }

func boltLogHead(tx *bbolt.Tx) LogEntry {
	head := tx.Bucket(metaBucket).Get(logHeadKey)
	if len(head) < 8 {
		return LogEntry{}
	}
	return LogEntry{Seq: binary.BigEndian.Uint64(head), Hash: bytes.Clone(head[8:])}
}

func (t *boltTxn) logAfter(seq uint64, limit int) ([]LogEntry, error) {
	var entries []LogEntry
	cursor := t.snapshot.Bucket(logBucket).Cursor()
	for k, v := cursor.Seek(be64(seq + 1)); k != nil && len(entries) < limit; k, v = cursor.Next() {
		if len(k) != 8 || len(v) < sha256.Size {
			return nil, errors.New("the log is broken: a record is malformed")
		}
		v = bytes.Clone(v)
		entries = append(entries, LogEntry{binary.BigEndian.Uint64(k), v[:sha256.Size], v[sha256.Size:]})
	}
	return entries, nil
}

func (t *boltTxn) commit(c *changes) error {
	// The writer cannot grow the file while a snapshot is open.
	t.closeSnapshot()
	// No deadline: the caller must keep its locks until the result is known.
	return t.writer.submit(context.Background(), c)
}

func (t *boltTxn) release() {
	t.closeSnapshot()
	t.unlock()
}

func (t *boltTxn) closeSnapshot() {
	_ = t.snapshot.Rollback() // fails only if it is closed already
}

func be64(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }
