package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/oklog/ulid/v2"
)

// ErrInUse means that another process holds the store's file.
var ErrInUse = errors.New("the store is in use by another process")

var errReadOnly = errors.New("the store is open for reading only")

// Options say where a store lives and how it behaves.
type Options struct {
	// Path is the bbolt file. It and its folder are created, readable by their
	// owner alone.
	Path string

	// Postgres is a postgres:// URL. If it is set, Path is ignored and the store
	// lives in the connection's current schema, where replicas can share it.
	Postgres string

	// ReadOnly opens an existing store for inspection and creates nothing.
	ReadOnly bool

	// Clock defaults to the system's.
	Clock Clock

	// Logger receives job failures. It defaults to slog's.
	Logger *slog.Logger

	// Observer may be nil.
	Observer Observer

	// AroundCommit wraps every commit, so that a test can fail one before or
	// after it lands.
	AroundCommit func(commit func() error) error
}

// An Observer hears what this process does, for logs and metrics. It is called
// concurrently and must not use the store.
type Observer interface {
	// Logged gets each log entry, as JSON, once it is known to be committed.
	Logged(entry []byte)
	// Failed gets the queue of each job whose attempt returned an error.
	Failed(queue string)
}

type noObserver struct{}

func (noObserver) Logged([]byte) {}
func (noObserver) Failed(string) {}

// A Clock tells the time and wakes those who wait for one.
type Clock interface {
	Now() time.Time
	// At returns a channel that receives once Now has reached t.
	At(t time.Time) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                  { return time.Now() }
func (systemClock) At(t time.Time) <-chan time.Time { return time.After(time.Until(t)) }

// A Store is safe for concurrent use.
type Store struct {
	backend      backend
	readOnly     bool
	clock        Clock
	log          *slog.Logger
	aroundCommit func(commit func() error) error
	signals      *signals
	workers      map[string]*worker
	slots        slots
	observer     Observer
	unwritable   atomic.Bool // the disk has refused a commit, and not yet shown room
}

// Open opens the store that opts name. It refuses, untouched, a store written in a format
// that this version does not know, and raises an older format unless it only reads. A file
// that [Migrate] has moved opens only for reading.
func Open(ctx context.Context, opts Options) (*Store, error) {
	s := &Store{
		readOnly:     opts.ReadOnly,
		clock:        opts.Clock,
		log:          opts.Logger,
		aroundCommit: opts.AroundCommit,
		signals:      newSignals(),
		workers:      map[string]*worker{},
		slots:        slots{pools: map[string]*pool{}},
		observer:     cmp.Or[Observer](opts.Observer, noObserver{}),
	}
	if s.clock == nil {
		s.clock = systemClock{}
	}
	if s.log == nil {
		s.log = slog.Default()
	}
	if s.aroundCommit == nil {
		s.aroundCommit = func(commit func() error) error { return commit() }
	}
	var err error
	if opts.Postgres != "" {
		if s.backend, err = openPostgres(ctx, opts.Postgres, opts.ReadOnly, s.signals, s.log); err != nil {
			return nil, fmt.Errorf("open store in PostgreSQL: %w", err)
		}
	} else if s.backend, err = openBolt(opts.Path, opts.ReadOnly); err != nil {
		return nil, fmt.Errorf("open store %s: %w", opts.Path, err)
	} else if !opts.ReadOnly {
		s.keepPrivate(opts.Path)
	}
	return s, nil
}

// Close releases the store. [Store.Run] must have returned.
func (s *Store) Close() error { return s.backend.close() }

// Now is the time on the store's clock.
func (s *Store) Now() time.Time { return s.clock.Now().UTC() }

// NewID returns a ULID. Its tail is random rather than counted up, so that a few
// trailing characters tell IDs apart.
func (s *Store) NewID() string {
	return ulid.MustNew(ulid.Timestamp(s.Now()), rand.Reader).String()
}

// View runs fn on one consistent snapshot. It cannot write.
func (s *Store) View(ctx context.Context, fn func(*Tx) error) error {
	return s.Update(ctx, nil, fn)
}

// Update runs fn holding locks and commits what it did, unless it returns an
// error. If fn changes nothing, nothing is committed.
//
// fn must do no I/O and must not start another transaction.
//
// The commit is refused with [ErrOutdated] if another configuration has replaced
// this process's, and with [ErrSuperseded] if ctx comes from a job's handler and
// that attempt no longer holds the job.
func (s *Store) Update(ctx context.Context, locks []Lock, fn func(*Tx) error) error {
	if ctx.Err() != nil {
		return explainLostClaim(ctx, ctx.Err())
	}
	// One global order rules out deadlock.
	locks = slices.Compact(slices.Sorted(slices.Values(locks)))
	txn, err := s.backend.begin(ctx, locks)
	if err != nil {
		return explainLostClaim(ctx, err)
	}
	defer txn.release()

	tx := &Tx{txn: txn, locks: locks, now: s.Now()}
	err = fn(tx)
	if tx.err != nil {
		return explainLostClaim(ctx, tx.err)
	}
	if err != nil || tx.changes.empty() {
		return err
	}
	if job := s.jobOf(ctx); job != nil {
		tx.changes.fence(job)
	}
	return s.commit(txn, &tx.changes)
}

func (s *Store) commit(txn transaction, c *changes) error {
	if s.readOnly {
		return errReadOnly
	}
	if slices.ContainsFunc(c.fences, (*Job).hasEnded) {
		return ErrSuperseded
	}
	if c.finished != nil {
		c.finished.finishing.Store(true)
		defer c.finished.finishing.Store(false)
	}
	// Even a commit that reports failure may have landed.
	defer s.signals.raise(c.topics()...)
	if err := s.aroundCommit(func() error { return txn.commit(c) }); err != nil {
		for _, job := range c.fences {
			job.noteOutdated(err)
		}
		if errors.Is(err, ErrUnwritable) && !s.unwritable.Swap(true) {
			s.log.Error("the store cannot be written to, so work waits until it can", "error", err)
			s.signals.raise(jobsTopic)
		}
		return fmt.Errorf("commit: %w", err)
	}
	for _, entry := range c.log {
		s.observer.Logged(entry)
	}
	if c.finished != nil {
		c.finished.finished.Store(true)
	}
	return nil
}
