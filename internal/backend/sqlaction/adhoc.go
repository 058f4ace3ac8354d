package sqlaction

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

var errLedger = &approvals.Failure{Reason: "the statement is refused: it names Countersign's own ledger"}

func namesLedger(text string) bool {
	return strings.Contains(strings.ToLower(text), "countersign_applied")
}

type adHoc struct {
	description
	db *Database
}

// AdHoc returns a runner whose SQL is the agent's: one statement, in the named
// argument. A write that changes more than maxRows rows, counting those of triggers
// and cascades, is rolled back. The source reads the database's plan for the statement,
// without running it, and fails for one that the runner would not take.
func (d *Database) AdHoc(argument string, maxRows int) (run approvals.Runner, plan approvals.Source) {
	a := &adHoc{description{Database: d.target, Statement: argument, MaxRows: maxRows}, d}
	return a, a
}

func (a *adHoc) Target() string { return a.db.target }

// parse takes a statement for a read unless it names a way to write. A read runs in a
// read-only transaction, so one that hides a write fails.
func (a *adHoc) parse(in approvals.Inputs) (s statement, writes bool, err error) {
	text, _ := in.Get(a.Statement).(string)
	dialect := a.db.engine.dialect()
	verbs := slices.DeleteFunc(slices.Concat(dialect.reads, dialect.writes), func(verb string) bool { return verb == "CALL" }) // it has no plan
	slices.Sort(verbs)
	tokens, err := dialect.single(text, slices.Compact(verbs))
	if err == nil && namesLedger(text) {
		return s, false, errLedger
	}
	if err == nil {
		s, err = dialect.number(tokens, nil)
	}
	if err != nil {
		return s, false, &approvals.Failure{Reason: "the statement is refused: " + err.Error()}
	}
	return s, slices.ContainsFunc(tokens, func(t token) bool {
		return slices.Contains([]string{"INSERT", "INTO", "UPDATE", "DELETE", "MERGE"}, strings.ToUpper(t.text))
	}), nil
}

func (a *adHoc) Read(ctx context.Context, in approvals.Inputs) (json.RawMessage, error) {
	d := a.db
	s, _, err := a.parse(in)
	if err != nil {
		return nil, err
	}
	var plan []string
	err = d.borrow(ctx, func(l loan) (err error) {
		plan, err = d.explain(asAdHoc(ctx), l.tx, s.text)
		return err
	})
	if slices.ContainsFunc(plan, namesLedger) { // through a view, or a name with escapes
		return nil, errLedger
	}
	if len(plan) == 0 {
		plan = []string{"(no table is searched)"}
	}
	return encode(strings.ToValidUTF8(strings.Join(plan, "\n"), "\uFFFD")), err
}

// explain passes on the parser's words and not the planner's. PostgreSQL evaluates stable
// functions as it plans, so its error can quote a row, and nobody has approved a read yet.
func (d *Database) explain(ctx context.Context, tx *sql.Tx, text string) ([]string, error) {
	parsed, err := tx.PrepareContext(ctx, text)
	if err != nil {
		return nil, d.failure(err)
	}
	defer func() { _ = parsed.Close() }() // it is never run
	plan, err := lastColumn(tx.QueryContext(ctx, d.engine.dialect().explain+text))
	if _, permanent := d.engine.permanent(err); permanent && sqlState(err) != "" && sqlState(err) != noPrivilege {
		return nil, &approvals.Failure{Reason: fmt.Sprintf("the statement cannot be planned (SQLSTATE %s)", sqlState(err))}
	}
	return plan, d.failure(err)
}

// lastColumn is where both databases put the words of a plan.
func lastColumn(rows *sql.Rows, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var lines []string
	for size := 0; rows.Next(); {
		var line string // each column in turn is scanned into it
		if err := rows.Scan(slices.Repeat([]any{&line}, len(columns))...); err != nil {
			return nil, err
		}
		if size += len(line); size > maxRawRow {
			return nil, &approvals.Failure{Reason: fmt.Sprintf("the statement's plan is too large: it has more than %d KiB", maxRawRow>>10)}
		}
		lines = append(lines, line)
	}
	return lines, rows.Err()
}

func (a *adHoc) Run(ctx context.Context, e approvals.Effect) (json.RawMessage, error) {
	if len(e.Approvers) == 0 {
		return nil, &approvals.Failure{Reason: "ad-hoc SQL never runs without an approval"}
	}
	s, writes, err := a.parse(e.Inputs)
	if err != nil {
		return nil, err
	}
	ctx = asAdHoc(ctx)
	if !writes {
		return (&queryRunner{db: a.db, query: s}).Run(ctx, e)
	}
	return (&execRunner{db: a.db, statements: []statement{s}, limit: int64(a.MaxRows)}).Run(ctx, e)
}

// limited runs apply, and fails if it changed more than limit rows in all.
func (d *Database) limited(ctx context.Context, tx *sql.Tx, limit int64, apply func() (execResult, error)) (execResult, error) {
	if limit == 0 {
		return apply()
	}
	var before, after int64
	if err := tx.QueryRowContext(ctx, d.engine.dialect().changedRows).Scan(&before); err != nil {
		return execResult{}, err
	}
	result, err := apply()
	if err == nil {
		err = tx.QueryRowContext(ctx, d.engine.dialect().changedRows).Scan(&after)
	}
	if err != nil {
		return execResult{}, err
	}
	if changed := max(after-before, slices.Max(result.RowsAffected)); changed > limit {
		return execResult{}, &approvals.Failure{Reason: fmt.Sprintf("it changed %d rows and the limit is %d, so it was rolled back", changed, limit)}
	}
	return result, nil
}
