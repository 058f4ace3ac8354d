package sqlaction

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// A transaction cannot go back from read-only to writing, but a savepoint can.
const (
	enterReadOnly = "SAVEPOINT countersign_fact; SET LOCAL transaction_read_only = on"
	leaveReadOnly = "ROLLBACK TO countersign_fact; RELEASE countersign_fact"
)

func (e postgresEngine) fact(ctx context.Context, in loan, f *fact, values []any) (page, error) {
	p, err := e.rowsReadOnly(ctx, in, f, values)
	if err != nil || p.truncated || !f.forUpdate {
		return p, err
	}
	locking := f.query.text + " FOR UPDATE" //nolint:gosec // the operator's query; arguments are bound
	// The proposal's read asks too, so that nobody approves what cannot be run.
	if !f.vetted.Load() {
		if err := e.checkLocks(ctx, in.tx, locking, values); err != nil {
			return page{}, err
		}
		f.vetted.Store(true)
	}
	if in.writing {
		// Locking counts as writing, so it takes a second run. That sees the same
		// snapshot, and fails the transaction if a row has changed since.
		_, err = in.tx.ExecContext(ctx, locking, e.parameters(values)...)
	}
	return p, err
}

func (e postgresEngine) rowsReadOnly(ctx context.Context, in loan, f *fact, values []any) (page, error) {
	if !in.writing {
		return e.rows(ctx, in.tx, f.query.text, values, f.limit())
	}
	if _, err := in.tx.ExecContext(ctx, enterReadOnly); err != nil {
		return page{}, err
	}
	p, err := e.rows(ctx, in.tx, f.query.text, values, f.limit())
	if err != nil {
		return page{}, err
	}
	_, err = in.tx.ExecContext(ctx, leaveReadOnly)
	return p, err
}

// checkLocks asks the planner, because FOR UPDATE on some queries locks nothing and
// says nothing. The query has run without that clause, so any complaint is about it.
func (e postgresEngine) checkLocks(ctx context.Context, tx *sql.Tx, locking string, values []any) error {
	var explained []byte
	err := tx.QueryRowContext(asOwnRead(ctx), "EXPLAIN (VERBOSE, FORMAT JSON) "+locking, e.parameters(values)...).Scan(&explained)
	if reason, ok := e.permanent(err); ok {
		return unlockable(reason)
	} else if err != nil {
		return err
	}
	var plans []struct{ Plan plan }
	if err := json.Unmarshal(explained, &plans); err != nil {
		return fmt.Errorf("reading the query's plan: %w", err)
	}
	if len(plans) == 0 || !plans[0].Plan.locks() {
		return unlockable("FOR UPDATE does not reach through a WITH query, a function or a subquery in the select list")
	}
	return nil
}

func unlockable(why string) error {
	return &approvals.Failure{Reason: "its rows cannot be locked, so an admin has to change its query or set `for_update: false` on it: " + why}
}

// A plan is one node of EXPLAIN's tree.
type plan struct {
	Type   string `json:"Node Type"`
	Output []string
	Plans  []plan
}

// rowAddress is the column by which a plan locks a row of a table.
var rowAddress = regexp.MustCompile(`(^|\.)ctid$`)

func (p plan) locks() bool {
	return p.Type == "LockRows" && slices.ContainsFunc(p.Output, rowAddress.MatchString) ||
		slices.ContainsFunc(p.Plans, plan.locks)
}
