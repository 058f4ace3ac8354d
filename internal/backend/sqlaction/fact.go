package sqlaction

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"github.com/countersign-dev/countersign/approvals"
)

// restartWait is how long a proposal waits for a database that is restarting.
const restartWait = 5 * time.Second

// A loan is a transaction that a runner lets facts read in.
type loan struct {
	tx      *sql.Tx
	writing bool
}

// loanKey names the database, so that facts of any other do not find the loan.
type loanKey struct{ db *Database }

// anyLoanKey finds the loan for a fact that only keeps it alive.
type anyLoanKey struct{}

func (d *Database) lend(ctx context.Context, l loan) context.Context {
	return context.WithValue(context.WithValue(ctx, anyLoanKey{}, l), loanKey{d}, l)
}

type fact struct {
	description
	db        *Database
	query     statement
	forUpdate bool
	ordered   bool // by its own ORDER BY

	// vetted is set once the engine has seen that the query is fit to run at a write.
	vetted atomic.Bool
}

// Fact returns a source that reads one row as an object, or null if there is none.
// args are the names of the action's arguments. With forUpdate, PostgreSQL locks the
// row at the write; SQLite locks the whole database then in any case.
func (d *Database) Fact(query string, args []string, forUpdate bool) (approvals.Source, error) {
	f, err := d.newFact(query, args, forUpdate)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (d *Database) newFact(query string, args []string, forUpdate bool) (*fact, error) {
	s, err := d.engine.dialect().parseRead(query, args)
	if err != nil {
		return nil, err
	}
	return &fact{
		description: description{Database: d.target, Query: query, ForUpdate: &forUpdate},
		db:          d, query: s, forUpdate: forUpdate,
	}, nil
}

func (f *fact) database() *Database { return f.db }

func (f *fact) Read(ctx context.Context, args approvals.Inputs) (json.RawMessage, error) {
	row, _, err := f.ReadRow(ctx, args)
	return row, err
}

// ReadRow is Read with a second form of the row, in which arrays and documents are text.
// Package approvals needs it for requests and rules from the first release.
func (f *fact) ReadRow(ctx context.Context, args approvals.Inputs) (row, asText []byte, err error) {
	d := f.db
	var found page
	err = d.borrow(ctx, func(in loan) (err error) {
		found, err = d.engine.fact(ctx, in, f, f.query.values(args))
		return d.failure(err)
	})
	if err != nil {
		return nil, nil, err
	}
	if f.Rows {
		row, err = found.all(f.ordered)
		return row, nil, err
	}
	row, err = found.only()
	return row, found.firstAsText, err
}

// borrow runs read in the transaction that a runner has lent, or else in one of its own.
func (d *Database) borrow(ctx context.Context, read func(loan) error) error {
	if in, lent := ctx.Value(loanKey{d}).(loan); lent {
		return read(in)
	}
	return d.use(func() error {
		return d.readPatiently(ctx, func(tx *sql.Tx) error { return read(loan{tx: tx}) })
	})
}

// readPatiently rides out a quick restart of the server. A write is retried by its
// job, but a proposal whose facts cannot be read is refused.
func (d *Database) readPatiently(ctx context.Context, fn func(*sql.Tx) error) error {
	for began := time.Now(); ; {
		err := d.transact(ctx, true, fn)
		if !d.engine.interrupted(err) || time.Since(began) > restartWait {
			return err
		}
		select {
		case <-time.After(maxPause):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}
