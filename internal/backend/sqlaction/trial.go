package sqlaction

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// TryRead has the database plan a query without running it, which shows that its
// tables and columns exist and may be read, and that its arguments fit their places.
// With forUpdate, PostgreSQL is also asked whether it may lock them.
func (d *Database) TryRead(ctx context.Context, query string, args Arguments, forUpdate bool) error {
	s, err := d.engine.dialect().parseRead(query, args.Names)
	if err != nil {
		return err
	}
	if err := d.plan(ctx, "SELECT * FROM ("+s.text+") AS countersign_rows", len(s.names)); err != nil {
		return err
	}
	if _, postgres := d.engine.(postgresEngine); postgres && forUpdate {
		if err := d.plan(ctx, s.text+" FOR UPDATE", len(s.names)); err != nil {
			return fmt.Errorf("its rows cannot be locked, which `for_update: false` would do without: %w", err)
		}
	}
	return d.tryBindings(ctx, s, args)
}

// TryWrite does the same for statements that write and for countersign_applied, and
// sees that a writing transaction can begin. It writes nothing.
// It does not try constraints, triggers, the values of facts, CALL or SQLite's STRICT tables.
func (d *Database) TryWrite(ctx context.Context, statements []string, args Arguments) error {
	var partial error // reported only if nothing worse is found
	for i, text := range statements {
		s, err := d.engine.dialect().parseWrite(text, args.Names)
		if err == nil && !d.isCall(text) {
			if err = d.plan(ctx, s.text, len(s.names)); err == nil {
				err = d.tryBindings(ctx, s, args)
			}
		}
		if wrong, ok := errors.AsType[*BindingError](err); ok && wrong.Partial {
			partial = cmp.Or[error](partial, &StatementError{i, err})
		} else if err != nil {
			return &StatementError{i, err}
		}
	}
	if err := d.tryLedger(ctx); err != nil {
		return err
	}
	return cmp.Or(d.use(func() error { return d.transact(ctx, false, func(*sql.Tx) error { return nil }) }), partial)
}

// isCall finds the one kind of statement that has no plan.
func (d *Database) isCall(text string) bool {
	_, err := d.engine.dialect().single(text, []string{"CALL"})
	return err == nil
}

func (d *Database) tryLedger(ctx context.Context) error {
	var err error
	for _, key := range []string{"request", "action, once_key"} {
		if err = d.plan(ctx, fmt.Sprintf(requireKey, key), 0); err != nil && !d.engine.missingTable(err) {
			return fmt.Errorf("countersign_applied must be writable and have a unique key on (%s): %w", key, err)
		}
	}
	if _, postgres := d.engine.(postgresEngine); err == nil || !postgres {
		return nil
	}
	var may bool
	err = d.use(func() error {
		return d.readers.QueryRowContext(ctx, "SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)").Scan(&may)
	})
	if err == nil && !may {
		return errors.New("countersign_applied does not exist, and this user may not create it")
	}
	return err
}

// plan binds NULL to every parameter, so a complaint about a value says nothing.
func (d *Database) plan(ctx context.Context, text string, parameters int) error {
	const integrityViolation = "23"
	err := d.explainWith(ctx, text, make([]any, parameters))
	if strings.HasPrefix(sqlState(err), integrityViolation) {
		return nil
	}
	return err
}

func (d *Database) explainWith(ctx context.Context, text string, values []any) error {
	return d.use(func() error {
		return d.transact(ctx, true, func(tx *sql.Tx) error {
			rows, err := tx.QueryContext(ctx, "EXPLAIN "+text, d.engine.parameters(values)...)
			if err != nil {
				return err
			}
			defer func() { _ = rows.Close() }() // the plan itself is of no interest
			rows.Next()
			return rows.Err()
		})
	})
}
