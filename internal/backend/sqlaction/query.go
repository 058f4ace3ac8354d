package sqlaction

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/memory"
)

type queryRunner struct {
	description
	db    *Database
	query statement
}

// Query returns a runner that only reads. Its result is {"rows":[...]}, with
// "truncated":true if rows were left out, and a "note" if that is because one is too large.
// args are the names of the action's arguments.
func (d *Database) Query(query string, args []string) (approvals.Runner, error) {
	s, err := d.engine.dialect().parseRead(query, args)
	if err != nil {
		return nil, err
	}
	return &queryRunner{description{Database: d.target, Query: query}, d, s}, nil
}

func (*queryRunner) Target() string { return "" }

func (q *queryRunner) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	d := q.db
	var found page
	err := d.use(func() error {
		select {
		case d.queries <- struct{}{}:
			defer func() { <-d.queries }()
		case <-ctx.Done():
			return ctx.Err()
		}
		return d.transact(ctx, true, func(tx *sql.Tx) (err error) {
			if _, err := e.Check(d.lend(ctx, loan{tx: tx})); err != nil {
				return err
			}
			limit := forAgent
			if e.ForPeople {
				limit = forPeople
				// The rows are there twice while they are joined.
				if err := memory.Answer(ctx).Grow(ctx, d.target, 2*limit.bytes); err != nil {
					return err
				}
			}
			found, err = d.engine.rows(ctx, tx, q.query.text, q.query.values(e.Inputs), limit)
			return d.failure(err)
		})
	})
	if err != nil {
		return nil, err
	}
	return found.result(), nil
}
