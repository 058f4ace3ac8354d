package sqlaction

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/helpdesk"
)

const (
	orderFact = `SELECT o.id, o.customer, o.total_cents, o.refunded_cents,
  (SELECT count(*) FROM refunds r WHERE r.ticket_id = t.id) AS ticket_refunds
FROM orders o JOIN tickets t ON t.order_id = o.id WHERE t.id = :ticket_id`
	insertRefund = `INSERT INTO refunds (ticket_id, amount_cents) VALUES (:ticket_id, :amount_cents)`
	updateOrder  = `UPDATE orders SET refunded_cents = refunded_cents + :amount_cents
WHERE id = (SELECT order_id FROM tickets WHERE id = :ticket_id)`
	setPriority = `UPDATE tickets SET priority = :priority, note = coalesce(:note, note) WHERE id = :ticket_id`

	refundArgs = `{"amount_cents":500,"ticket_id":"TKT-2"}`
)

var argNames = []string{"ticket_id", "amount_cents", "priority", "note"}

// engines gains PostgreSQL under the integration tag.
var engines = map[string]func(testing.TB) *fixture{
	"sqlite":     func(t testing.TB) *fixture { return onSQLite(t, "DELETE") },
	"sqlite-wal": func(t testing.TB) *fixture { return onSQLite(t, "WAL") },
}

func onEach(t *testing.T, test func(*testing.T, *fixture)) {
	for name, create := range engines {
		t.Run(name, func(t *testing.T) { test(t, create(t)) })
	}
}

// A fixture is a fresh helpdesk.
type fixture struct {
	t       testing.TB
	db      *Database
	outside *sql.DB // another program's connections
	open    func() *Database
}

func newFixture(t testing.TB, driver, address string, open func() *Database) *fixture {
	outside, err := sql.Open(driver, address)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, outside.Close()) })
	f := &fixture{t: t, outside: outside, open: open}
	f.sql(helpdesk.SQL)
	return f.replica()
}

func onSQLite(t testing.TB, journal string) *fixture {
	path := filepath.Join(t.TempDir(), "helpdesk.db")
	address := path + "?_pragma=busy_timeout(5000)&_pragma=synchronous(OFF)&_pragma=journal_mode(" + journal + ")"
	return newFixture(t, "sqlite", address, func() *Database { return SQLite(path) })
}

// replica returns the same helpdesk as another server sees it.
func (f fixture) replica() *fixture {
	f.db = f.open()
	f.t.Cleanup(func() { require.NoError(f.t, f.db.Close()) })
	return &f
}

func (f *fixture) sql(text string) {
	_, err := f.outside.Exec(text)
	require.NoError(f.t, err)
}

func (f *fixture) value(query string) (value string) {
	require.NoError(f.t, f.outside.QueryRow(query).Scan(&value))
	return value
}

func (f *fixture) count(table string) string { return f.value("SELECT count(*) FROM " + table) }

func (f *fixture) fact(query string, forUpdate bool) approvals.Source {
	source, err := f.db.Fact(query, argNames, forUpdate)
	require.NoError(f.t, err)
	return source
}

func (f *fixture) read(query string) (string, error) {
	row, err := f.fact(query, false).Read(f.t.Context(), approvals.Inputs{})
	return string(row), err
}

func (f *fixture) query(query string) approvals.Runner {
	runner, err := f.db.Query(query, argNames)
	require.NoError(f.t, err)
	return runner
}

func (f *fixture) exec(statements ...string) approvals.Runner {
	runner, err := f.db.Exec(statements, argNames)
	require.NoError(f.t, err)
	return runner
}

func (f *fixture) refund() approvals.Runner { return f.exec(insertRefund, updateOrder) }

func (f *fixture) applied(request string) bool {
	applied, err := f.db.Applied(f.t.Context(), request)
	require.NoError(f.t, err)
	return applied
}

// effect returns a request whose second check passes.
func effect(request string, args approvals.Inputs) approvals.Effect {
	return approvals.Effect{
		Request: request, Action: "refund", PolicyVersion: "v1", Inputs: args, Facts: json.RawMessage(`{}`),
		Requesters: []string{"support1"}, Approvers: []string{"finance1", "finance2"},
		Check: func(context.Context) (json.RawMessage, error) { return json.RawMessage(`{}`), nil },
	}
}

// checking makes e's second check read source.
func checking(e approvals.Effect, source approvals.Source) approvals.Effect {
	e.Check = func(ctx context.Context) (json.RawMessage, error) { return source.Read(ctx, e.Inputs) }
	return e
}

// hold starts e and returns once its check has passed. finish lets it go on, with
// verdict as the check's error, and returns how it ended.
func hold(t testing.TB, runner approvals.Runner, e approvals.Effect) (finish func(verdict error) error) {
	checked, verdicts, ended := make(chan struct{}), make(chan error), make(chan error, 1)
	check := e.Check
	e.Check = func(ctx context.Context) (json.RawMessage, error) {
		facts, err := check(ctx)
		if err != nil {
			return nil, err
		}
		close(checked)
		select {
		case verdict := <-verdicts:
			return facts, verdict
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	go func() { ended <- run(t, runner, e) }()
	select {
	case <-checked:
	case err := <-ended:
		t.Fatalf("ended before its check had passed: %v", err)
	}
	return func(verdict error) error {
		verdicts <- verdict
		return <-ended
	}
}

func run(t testing.TB, runner approvals.Runner, e approvals.Effect) error {
	_, err := runner.Run(t.Context(), e)
	return err
}

func requireFailure(t testing.TB, err error, text string) {
	t.Helper()
	require.ErrorAs(t, err, new(*approvals.Failure))
	require.ErrorContains(t, err, text)
}

func requireOpenOutcome(t testing.TB, err error) {
	t.Helper()
	require.Error(t, err)
	require.NotErrorAs(t, err, new(*approvals.Failure))
	require.NotErrorIs(t, err, approvals.ErrAlreadyApplied)
	require.NotErrorIs(t, err, approvals.ErrOnceKeyUsed)
}

var errRefused = errors.New("policy says no")
