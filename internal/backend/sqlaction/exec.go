package sqlaction

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// A StatementError is a flaw in one of the statements given to [Database.Exec].
type StatementError struct {
	Index int // from zero
	Err   error
}

func (e *StatementError) Error() string { return fmt.Sprintf("statement %d: %v", e.Index+1, e.Err) }

func (e *StatementError) Unwrap() error { return e.Err }

type execRunner struct {
	description
	db         *Database
	statements []statement
	limit      int64 // of rows changed; zero for none
}

type execResult struct {
	RowsAffected []int64 `json:"rows_affected"`
}

// Exec returns a runner that applies statements in one transaction, at most once for
// each request. Its result is {"rows_affected":[...]}. args are the names of the
// action's arguments.
func (d *Database) Exec(statements []string, args []string) (approvals.Runner, error) {
	if len(statements) == 0 {
		return nil, errors.New("there are no statements; list at least one")
	}
	r := &execRunner{description: description{Database: d.target, Exec: slices.Clone(statements)}, db: d}
	for i, text := range statements {
		s, err := d.engine.dialect().parseWrite(text, args)
		if err != nil {
			return nil, &StatementError{i, err}
		}
		r.statements = append(r.statements, s)
	}
	return r, nil
}

func (r *execRunner) Target() string { return r.db.target }

// Shares says which runners may follow in [approvals.Effect.Then]. That of ad-hoc SQL may not, so
// the agent's own statement never shares a transaction with another.
//
// One database can be configured twice, as for two users. A write by the other name would commit
// by itself, and a fact would miss what has been written, and so let a rule pass that should not.
func (r *execRunner) Shares(next approvals.Runner, facts []approvals.Source) bool {
	other, ok := next.(*execRunner)
	return ok && other.db == r.db && !slices.ContainsFunc(facts, func(source approvals.Source) bool {
		f, ok := source.(interface{ database() *Database })
		return ok && f.database() != r.db && f.database().target == r.db.target
	})
}

func (r *execRunner) Run(ctx context.Context, e approvals.Effect) (result json.RawMessage, err error) {
	d := r.db
	if in, lent := ctx.Value(loanKey{d}).(loan); lent { // by an earlier step, which commits
		if err := claim(ctx, in.tx, e); err != nil {
			return nil, err
		}
		return r.checkAndApply(ctx, in.tx, e)
	}
	err = d.withClaim(ctx, e, func(tx *sql.Tx) (err error) {
		if result, err = r.checkAndApply(ctx, tx, e); err == nil && e.Then != nil {
			err = e.Then(d.lend(ctx, loan{tx: tx, writing: true}))
		}
		if err != nil {
			return err
		}
		// A deferred constraint is a certain refusal. A lost answer stays a plain error.
		return d.refusal(d.call(tx.Commit))
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (r *execRunner) checkAndApply(ctx context.Context, tx *sql.Tx, e approvals.Effect) (json.RawMessage, error) {
	d := r.db
	facts, err := e.Check(d.lend(ctx, loan{tx: tx, writing: true}))
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(facts, e.Facts) {
		if _, err := tx.ExecContext(ctx, updateFacts, string(facts), e.Request); err != nil {
			return nil, d.failure(err)
		}
	}
	result, err := d.limited(ctx, tx, r.limit, func() (execResult, error) { return r.apply(ctx, tx, e.Inputs) })
	return encode(result), err
}

func (r *execRunner) apply(ctx context.Context, tx *sql.Tx, args approvals.Inputs) (execResult, error) {
	var result execResult
	for i, s := range r.statements {
		n, err := affected(tx.ExecContext(ctx, s.text, r.db.engine.parameters(s.values(args))...))
		if err != nil {
			return execResult{}, fmt.Errorf("statement %d: %w", i+1, r.db.failure(err))
		}
		result.RowsAffected = append(result.RowsAffected, n)
	}
	return result, nil
}

func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
