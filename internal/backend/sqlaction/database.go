package sqlaction

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/countersign-dev/countersign/internal/backend"
)

const (
	// A transaction that lost to another is tried again after a random pause.
	maxTries = 40
	maxPause = 100 * time.Millisecond

	// One that ran out of memory may have lost too. It gets one more try for each statement
	// that turned out to be large.
	memoryTries = 2
	memoryPause = 500 * time.Millisecond
)

// An engine is what differs between the two databases.
type engine interface {
	dialect() *dialect

	// begin starts a transaction that sees one state of the database throughout.
	begin(ctx context.Context, pool *sql.DB, readOnly bool) (*sql.Tx, error)

	// parameters converts a statement's values to what the driver should be given.
	parameters(values []any) []any

	// rows reads a query's result, as far as it fits in limit.
	// Here and below, values are as [statement.values] gives them.
	rows(ctx context.Context, tx *sql.Tx, query string, values []any, limit pageLimit) (page, error)

	// fact reads f in a transaction that may be a writing one, and lets it write nothing.
	fact(ctx context.Context, in loan, f *fact, values []any) (page, error)

	// permanent reports whether trying again would meet err again. If so it gives a
	// reason that is fit for people and the agent.
	permanent(err error) (reason string, ok bool)

	// tooLarge is permanent for an error that comes of our own limits on memory. It says
	// nothing of whether a commit went through.
	tooLarge(err error) (reason string, ok bool)

	// contended reports whether err only means that another transaction won.
	contended(err error) bool

	// interrupted reports whether err is what a restart of the server causes.
	interrupted(err error) bool

	missingTable(err error) bool

	// advice tells an admin what to do about a database that cannot be read.
	advice(err error) string
}

// A Database is one configured system of record. It connects on first use, and is
// safe for concurrent use.
type Database struct {
	// AroundCall wraps each transaction and each commit of a write, so that a test can
	// fail one before or after it lands. It is set before first use, or never.
	AroundCall func(call func() error) error

	pools
	engine engine
	target string

	// queries keeps some readers free for facts. A query holds its connection while
	// it waits for facts, so queries on two databases could otherwise starve each other.
	queries chan struct{}

	ledgerReady atomic.Bool
}

func newDatabase(e engine, target string, s source, maxWriters int) *Database {
	return &Database{pools: pools{source: s, maxWriters: maxWriters}, engine: e, target: target, queries: make(chan struct{}, maxReaders/2)}
}

// Target names the database. It holds no secret and outlives a change of password.
func (d *Database) Target() string { return d.target }

// Ping checks that the database can be read, and changes nothing. Its error says
// what to do.
func (d *Database) Ping(ctx context.Context) error {
	err := d.use(func() error {
		return d.transact(ctx, true, func(tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, d.engine.dialect().probe)
			return err
		})
	})
	if err != nil {
		return fmt.Errorf("cannot read %s: %s (%w)", d.target, d.engine.advice(err), err)
	}
	return nil
}

// transact runs fn in a transaction, which is rolled back unless fn commits it. If
// another transaction wins, fn runs again in a new one.
func (d *Database) transact(ctx context.Context, readOnly bool, fn func(*sql.Tx) error) error {
	pool := d.writers
	if readOnly {
		pool = d.readers
	}
	large := largeStatements{}
	ctx = context.WithValue(ctx, largeStatementsKey{}, large)
	once := func() error {
		tx, err := d.engine.begin(ctx, pool, readOnly)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // what is not committed is lost either way
		return fn(tx)
	}
	pause := time.Millisecond
	for try := 1; ; try++ {
		err := d.call(once)
		switch {
		case try < maxTries && d.engine.contended(err):
			pause = min(2*pause, maxPause)
		case try < memoryTries+len(large) && outOfMemory(err):
			pause = memoryPause
		default:
			return err
		}
		select {
		case <-time.After(rand.N(pause)): //nolint:gosec // jitter, and no secret
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

func (d *Database) call(fn func() error) error {
	if d.AroundCall == nil {
		return fn()
	}
	return d.AroundCall(fn)
}

// A description is part of the policy version: a change to its form would make
// every pending request stale.
type description struct {
	Database  string   `json:"sql"`
	Query     string   `json:"query,omitempty"`
	ForUpdate *bool    `json:"for_update,omitempty"`
	Rows      bool     `json:"rows,omitzero"`
	Exec      []string `json:"exec,omitempty"`
	Statement string   `json:"statement,omitempty"` // the name of an argument
	MaxRows   int      `json:"max_rows,omitzero"`
}

// BackEnd names the share that its requests wait in.
func (d description) BackEnd() (name string, atOnce int) { return d.Database, backend.StatementsAtOnce }

func (d description) Describe() string { return string(encode(d)) }
