package sqlaction

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// mode=rw refuses to create the file. The journal mode is the admin's, and EXTRA
// makes a commit durable in every one of them that can be.
const (
	sqliteOptions = "mode=rw&_pragma=busy_timeout(5000)"
	sqliteWriter  = sqliteOptions + "&_txlock=immediate&_pragma=foreign_keys(1)&_pragma=synchronous(EXTRA)&_pragma=fullfsync(1)"
	sqliteReader  = sqliteOptions + "&_pragma=query_only(1)"
)

var sqliteDialect = dialect{
	next:   nextSQLite,
	marker: "?",
	reads:  []string{"SELECT", "WITH", "VALUES"},
	writes: []string{"INSERT", "UPDATE", "DELETE", "REPLACE", "WITH"},
	probe:  "SELECT count(*) FROM sqlite_schema",

	explain:     "EXPLAIN QUERY PLAN ",
	changedRows: "SELECT total_changes()",
}

// SQLite returns the database in the file at path, which is absolute. The file is
// opened on first use and never created.
func SQLite(path string) *Database { return SQLiteBelow("", path) }

// SQLiteBelow is [SQLite] as a process confined to root would have it.
func SQLiteBelow(root, path string) *Database {
	file := filepath.ToSlash(filepath.Join(root, path))
	path = filepath.ToSlash(filepath.Clean(path))
	// With one writer, writes queue here instead of polling for the file's lock.
	return newDatabase(sqliteEngine{}, "sqlite:"+path, &sqliteSource{file: file}, 1)
}

type sqliteEngine struct{}

func (sqliteEngine) dialect() *dialect { return &sqliteDialect }

func (sqliteEngine) begin(ctx context.Context, pool *sql.DB, readOnly bool) (*sql.Tx, error) {
	return pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: readOnly})
}

// parameters sends a list or an object as JSON text, unless it stands for a stored value.
func (sqliteEngine) parameters(values []any) []any {
	parameters := make([]any, len(values))
	for i, value := range values {
		if read, ok := value.(fromFact); ok {
			value = untagged(read.value)
		}
		switch v := value.(type) {
		case []any, map[string]any:
			value = string(encode(v))
		case longNumber:
			value = v.nearest()
		}
		parameters[i] = value
	}
	return parameters
}

// rows nests the query, to get round two habits of the driver. It parses the text of
// DATETIME columns, which makes different values read the same: a unary plus changes
// no value but hides the type. And it can cancel only the search for the first row:
// materialising makes that all of the work.
func (e sqliteEngine) rows(ctx context.Context, tx *sql.Tx, query string, values []any, limit pageLimit) (page, error) {
	values = e.parameters(values)
	columns, err := sqliteColumns(ctx, tx, query, values)
	if err != nil {
		return page{}, err
	}
	aliases := make([]string, len(columns))
	for i := range aliases {
		aliases[i] = fmt.Sprint("c", i)
	}
	rows, err := tx.QueryContext(ctx, fmt.Sprintf(
		"WITH countersign_rows (%s) AS MATERIALIZED (%s) SELECT +%s FROM countersign_rows",
		strings.Join(aliases, ", "), withoutLargeRows(query, aliases, limit.rows+1), strings.Join(aliases, ", +")), values...)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = rows.Close() }() // readPage reports what went wrong
	return readPage(rows, columns, limit)
}

// renamed is what SQLite adds to a name that a nested query has used already.
var renamed = regexp.MustCompile(`:\d+$`)

// declaredDecimal finds the types that have a fraction, in which SQLite stores 20.00 as an integer.
var declaredDecimal = regexp.MustCompile(`^(NUMERIC|DECIMAL)\s*(\(.*,\s*0*[1-9]\d*\s*\))?$`)

func sqliteColumns(ctx context.Context, tx *sql.Tx, query string, values []any) ([]column, error) {
	rows, err := tx.QueryContext(ctx, "SELECT * FROM ("+query+") LIMIT 0", values...) //nolint:gosec,rowserrcheck // the operator's query, and no row is read
	if err != nil {
		return nil, err
	}
	types, err := rows.ColumnTypes()
	columns := make([]column, len(types))
	for i, t := range types {
		declared := strings.ToUpper(t.DatabaseTypeName())
		columns[i] = column{name: renamed.ReplaceAllString(t.Name(), ""), decimal: declaredDecimal.MatchString(declared)}
		if declared == "JSON" {
			columns[i].typeName = declared
		}
	}
	return columns, errors.Join(err, rows.Close()) //nolint:sqlclosecheck // nothing returns before this
}

// fact relies on a SQLite statement being a read or a write whatever its values. One
// run under query_only is therefore proof for good, which spares later writes the
// pragma and the recompiling of every statement that it causes.
func (e sqliteEngine) fact(ctx context.Context, in loan, f *fact, values []any) (p page, err error) {
	if in.writing && !f.vetted.Load() {
		defer func() {
			_, restored := in.tx.ExecContext(ctx, allowWrites)
			err = errors.Join(err, restored)
		}()
		if _, err := in.tx.ExecContext(ctx, forbidWrites); err != nil {
			return page{}, err
		}
	}
	if p, err = e.rows(ctx, in.tx, f.query.text, values, f.limit()); err == nil {
		f.vetted.Store(true)
	}
	return p, err
}

func (sqliteEngine) permanent(err error) (string, bool) {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return "", false
	}
	if cause.Code() == sqlite3.SQLITE_READONLY {
		return onlyReads, true
	}
	switch primaryCode(err) {
	case sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH:
		return fmt.Sprintf("%.1000s", cause), true
	case sqlite3.SQLITE_ERROR:
		// SQLite puts names in double quotes and values in single ones.
		return fmt.Sprintf("%.1000s", withoutQuoted(cause.Error(), "'")), true
	}
	return "", false
}

// contended is never so: the busy timeout has done the waiting.
func (sqliteEngine) contended(error) bool { return false }

func (sqliteEngine) interrupted(error) bool { return false }

func (sqliteEngine) missingTable(err error) bool {
	return primaryCode(err) == sqlite3.SQLITE_ERROR && strings.Contains(err.Error(), "no such table")
}

func (sqliteEngine) advice(err error) string {
	switch primaryCode(err) {
	case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
		return "it is not a sound SQLite database; correct the path, or restore the file"
	case sqlite3.SQLITE_BUSY:
		return "another program keeps it locked; stop that program, or switch the database to WAL mode"
	}
	return "create the file or correct the path, and let this user read and write both the file and its folder"
}

func primaryCode(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}
