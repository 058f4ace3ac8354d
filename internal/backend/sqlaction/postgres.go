package sqlaction

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	postgresWriters = 8
	connectTimeout  = 5 * time.Second
	idleConnection  = 5 * time.Minute
)

// The server ends the transaction of a paused replica, which then cannot commit. The
// lock timeout is longer, so that whoever waits behind that replica gets through. The
// rest pins how statements are read and values are written, and turns off notices, which
// nobody reads. All are local to the transaction, which works through a pooler too.
const (
	readSettings = `SET LOCAL idle_in_transaction_session_timeout = '3s';
SET LOCAL lock_timeout = '5s';
SET LOCAL statement_timeout = '60s';
SET LOCAL standard_conforming_strings = on;
SET LOCAL DateStyle = ISO;
SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = hex;
SET LOCAL client_min_messages = error;`
	writeSettings = readSettings + `
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`
)

var postgresDialect = dialect{
	next:   nextPostgres,
	marker: "$",
	reads:  []string{"SELECT", "WITH", "VALUES", "TABLE"},
	writes: []string{"INSERT", "UPDATE", "DELETE", "MERGE", "WITH", "SELECT", "CALL"},
	probe:  "SELECT 1",

	explain:     "EXPLAIN (ANALYZE false) ",
	changedRows: "SELECT coalesce(sum(n_tup_ins + n_tup_upd + n_tup_del), 0)::bigint FROM pg_catalog.pg_stat_xact_user_tables",
}

// Postgres returns the database at url, which it connects to on first use. No error
// from it holds the password.
func Postgres(url string) (*Database, error) {
	cfg, err := postgresConfig(url)
	if err != nil {
		return nil, err
	}
	return newDatabase(postgresEngine{}, postgresTarget(cfg), postgresSource{cfg}, postgresWriters), nil
}

func postgresConfig(url string) (*pgx.ConnConfig, error) {
	cfg, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	// Whatever the URL asks, the server binds the values. It keeps no statement, so a
	// change of schema cannot fail one that is sound.
	cfg.DefaultQueryExecMode = pgx.QueryExecModeExec
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, connectTimeout)
	cfg.RuntimeParams["client_encoding"] = "UTF8"
	cfg.RuntimeParams["application_name"] = cmp.Or(cfg.RuntimeParams["application_name"], "countersign")
	return cfg, nil
}

type postgresEngine struct{}

func (postgresEngine) dialect() *dialect { return &postgresDialect }

func (postgresEngine) begin(ctx context.Context, pool *sql.DB, readOnly bool) (*sql.Tx, error) {
	isolation, settings := sql.LevelSerializable, writeSettings
	if readOnly {
		isolation, settings = sql.LevelRepeatableRead, readSettings
	}
	tx, err := pool.BeginTx(ctx, &sql.TxOptions{Isolation: isolation, ReadOnly: readOnly})
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, settings); err != nil {
		return nil, errors.Join(err, tx.Rollback())
	}
	return tx, nil
}

func (postgresEngine) parameters(values []any) []any { return []any{&binding{values: values}} }

func (postgresEngine) rows(ctx context.Context, tx *sql.Tx, query string, values []any, limit pageLimit) (page, error) {
	b := &binding{values: values, wantColumns: true}
	// Without a limit the server would send every row, wanted or not.
	rows, err := tx.QueryContext(ctx, fmt.Sprintf("SELECT * FROM (%s) AS countersign_rows LIMIT %d", query, limit.rows+1), b)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = rows.Close() }() // readPage reports what went wrong
	return readPage(rows, b.columns, limit)
}

// SQLSTATE codes, and classes of them.
const (
	dataException        = "22"
	readOnlyTransaction  = "25006"
	badAuthorization     = "28"
	unknownDatabase      = "3D000"
	serializationFailure = "40001"
	deadlock             = "40P01"
	noPrivilege          = "42501"
	undefinedTable       = "42P01"
	serverGoingOrComing  = "57P"
)

// passing lists the classes that are about the connection, the transaction or the
// server rather than the statement. The others include codes that triggers make up.
var passing = []string{"08", "25", "26", "28", "3D", "40", "53", "55", "57", "58", "72", "F0", "HV", "XX"}

// permanent gives the message alone. The detail, hint and context quote rows.
func (postgresEngine) permanent(err error) (string, bool) {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok, cause.SeverityUnlocalized != "ERROR":
		return "", false
	case cause.Code == readOnlyTransaction:
		return onlyReads, true
	case slices.ContainsFunc(passing, func(class string) bool { return strings.HasPrefix(cause.Code, class) }):
		return "", false
	}
	message := cause.Message
	if strings.HasPrefix(cause.Code, dataException) {
		message = withoutQuoted(message, `"`)
	}
	return fmt.Sprintf("%.1000s (SQLSTATE %s)", message, cause.Code), true
}

func (postgresEngine) contended(err error) bool {
	state := sqlState(err)
	return state == serializationFailure || state == deadlock
}

func (postgresEngine) interrupted(err error) bool {
	if state := sqlState(err); state != "" {
		return strings.HasPrefix(state, serverGoingOrComing)
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

func (postgresEngine) missingTable(err error) bool { return sqlState(err) == undefinedTable }

func (postgresEngine) advice(err error) string {
	switch state := sqlState(err); {
	case strings.HasPrefix(state, badAuthorization):
		return "correct the user and password in the URL, and check that pg_hba.conf admits this machine"
	case state == unknownDatabase:
		return "create the database, or correct its name in the URL"
	case state == noPrivilege:
		return "grant this user CONNECT on the database"
	}
	return "check that the server is running and can be reached from here, and the URL's host, port and sslmode"
}

func sqlState(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}
