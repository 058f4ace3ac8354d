package store_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/clocktest"
	"github.com/countersign-dev/countersign/store"
)

// patience is how long a test waits for an event before it fails.
const patience = 30 * time.Second

var errBoom = errors.New("boom")

// A backend is one row of the conformance suite. The build tag "integration"
// adds PostgreSQL.
type backend struct {
	name string
	// place returns an empty place for a store.
	place func(*testing.T) store.Options
	// damage changes a closed store behind its back.
	damage func(*testing.T, store.Options, damage)
	// dump returns all that the place holds.
	dump func(*testing.T, store.Options) []byte
}

var backends = []backend{{"bbolt", boltPlace, damageBolt, dumpBolt}}

// Damage to the log assumes that it has five entries.
type damage string

const (
	editEntry     damage = "edit"
	removeEntry   damage = "remove"
	swapEntries   damage = "reorder"
	truncateLog   damage = "truncate"
	forgetLogHead damage = "forget head"
	newerFormat   damage = "newer format"
)

// conform runs test on a new store of each backend.
func conform(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			f := open(t, b.place(t))
			f.backend = b
			test(t, f)
		})
	}
}

type fixture struct {
	*store.Store
	t       *testing.T
	backend backend
	opts    store.Options
	clock   *clocktest.Clock
	faults  chan func(commit func() error) error // each wraps one commit
	retries chan time.Duration                   // the wait of each retry, once it is stored
}

func open(t *testing.T, opts store.Options) *fixture {
	t.Helper()
	f := &fixture{
		t:       t,
		clock:   &clocktest.Clock{},
		faults:  make(chan func(func() error) error, 1),
		retries: make(chan time.Duration, 100),
	}
	opts.Clock = f.clock
	opts.Logger = slog.New(retryWatcher{slog.NewTextHandler(t.Output(), nil), f.retries})
	opts.AroundCommit = func(commit func() error) error {
		select {
		case fault := <-f.faults:
			return fault(commit)
		default:
			return commit()
		}
	}
	f.opts = opts
	var err error
	f.Store, err = store.Open(t.Context(), opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func failBefore(func() error) error       { return errBoom }
func failAfter(commit func() error) error { return errors.Join(commit(), errBoom) }

type retryWatcher struct {
	slog.Handler
	waits chan<- time.Duration
}

func (w retryWatcher) Handle(_ context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		if attr.Key == "in" {
			select {
			case w.waits <- attr.Value.Duration():
			default:
			}
		}
	}
	return nil
}

func (f *fixture) reopen() *fixture {
	f.t.Helper()
	require.NoError(f.t, f.Close())
	return open(f.t, f.opts)
}

// run runs jobs until stop, which returns once they have drained.
func (f *fixture) run(drain time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx, drain) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

// Unless a test says otherwise, everything is guarded by this one lock.
const shelf store.Lock = "shelf"

type item struct {
	Name  string
	Count int
}

func (i item) Key() string    { return i.Name }
func (item) Lock() store.Lock { return shelf }

const (
	items  store.Table[item]   = "items"
	chores store.Queue[string] = "chores"
	extras store.Queue[string] = "extras"
)

func lane(name string) store.Lane { return store.Lane{Lock: shelf, Name: name} }

func (f *fixture) try(ctx context.Context, fn func(*store.Tx)) error {
	return f.Update(ctx, []store.Lock{shelf}, func(tx *store.Tx) error { fn(tx); return nil })
}

func (f *fixture) write(fn func(*store.Tx)) {
	f.t.Helper()
	require.NoError(f.t, f.try(f.t.Context(), fn))
}

func put(names ...string) func(*store.Tx) {
	return func(tx *store.Tx) {
		for _, name := range names {
			items.Put(tx, item{Name: name})
		}
	}
}

func increment(tx *store.Tx) {
	counter, _ := items.Get(tx, "counter")
	items.Put(tx, item{"counter", counter.Count + 1})
}

func names(tx *store.Tx, r store.Range) (found []string) {
	for _, i := range items.Scan(tx, r) {
		found = append(found, i.Name)
	}
	return found
}

func (f *fixture) stored() (found []string) {
	f.t.Helper()
	require.NoError(f.t, f.View(f.t.Context(), func(tx *store.Tx) error { found = names(tx, store.Range{}); return nil }))
	return found
}

func (f *fixture) counter() int {
	f.t.Helper()
	var counter item
	require.NoError(f.t, f.View(f.t.Context(), func(tx *store.Tx) error { counter, _ = items.Get(tx, "counter"); return nil }))
	return counter.Count
}

func (f *fixture) entries() (log []store.LogEntry) {
	f.t.Helper()
	require.NoError(f.t, f.ReadLog(f.t.Context(), func(e store.LogEntry) error { log = append(log, e); return nil }))
	return log
}

// An attempt is a call of a handler, which waits for the test to end it.
type attempt struct {
	*store.Job
	ctx     context.Context
	payload string
	result  chan<- error
}

func (a attempt) end(err error) { a.result <- err }

// handle hands each attempt at the queues' jobs to the test.
func (f *fixture) handle(limit int, queues ...store.Queue[string]) <-chan attempt {
	attempts := make(chan attempt, 100)
	for _, q := range queues {
		q.Handle(f.Store, limit, func(ctx context.Context, job *store.Job, payload string) error {
			result := make(chan error, 1)
			attempts <- attempt{job, ctx, payload, result}
			select {
			case err := <-result:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}
	return attempts
}

// expect receives the next attempt, which must be at payload.
func expect(t *testing.T, attempts <-chan attempt, payload string) attempt {
	t.Helper()
	a := receive(t, attempts)
	require.Equal(t, payload, a.payload)
	return a
}

// idle shows that nothing is due: a job added now is the next to start.
func (f *fixture) idle(attempts <-chan attempt) {
	f.t.Helper()
	require.NoError(f.t, chores.Submit(f.t.Context(), f.Store, lane("probe"), "probe"))
	probe := expect(f.t, attempts, "probe")
	probe.end(nil)
	receive(f.t, probe.ctx.Done())
	require.Empty(f.t, attempts)
}

func receive[T any](t *testing.T, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatal("an event never came")
	}
	return v
}

func start(fn func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- fn() }()
	return result
}

// occupy holds the shelf in a transaction that increments the counter, until
// finish, which returns the result of its commit.
func (f *fixture) occupy() (finish func() error) {
	inside, leave := make(chan struct{}), make(chan struct{})
	result := start(func() error {
		return f.try(f.t.Context(), func(tx *store.Tx) { increment(tx); close(inside); <-leave })
	})
	release := sync.OnceFunc(func() { close(leave) })
	f.t.Cleanup(release)
	receive(f.t, inside)
	return func() error { release(); return receive(f.t, result) }
}

// await returns once it is waiting for a signal that the named item exists.
func (f *fixture) await(topic, name string) <-chan error {
	asked := make(chan struct{})
	once := sync.OnceFunc(func() { close(asked) })
	result := start(func() error {
		return f.Await(f.t.Context(), topic, func(tx *store.Tx) bool {
			defer once()
			_, found := items.Get(tx, name)
			return found
		})
	})
	receive(f.t, asked)
	return result
}
