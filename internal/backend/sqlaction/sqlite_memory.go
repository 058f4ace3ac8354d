package sqlaction

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"

	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/countersign-dev/countersign/internal/memory"
)

const (
	// sqliteOwnHeap is the memory that SQLite always has, for every database together.
	sqliteOwnHeap = 32 << 20
	// sqliteHeap is what it has while it borrows from the shared allowance. To change one
	// cell it loads the whole row twice, so this is enough for a row of 64 MiB.
	sqliteHeap = 144 << 20
	// Past sqliteCaches, SQLite drops cached pages to make room.
	sqliteCaches = 12 << 20
	// sqliteValue is the longest value that a read may work on, as in substr() or json_extract().
	sqliteValue = 16 << 20
)

// SQLite keeps to a limit only if it counts its memory. The driver has no option for that,
// and it must be turned on before the first connection of the process.
func init() {
	tls := libc.NewTLS()
	defer tls.Close()
	configure(tls, sqlite3.SQLITE_CONFIG_MEMSTATUS, int32(1))
	returnLargeBlocks(tls)
}

func configure[T int32 | uintptr](tls *libc.TLS, option int32, value T) {
	args := libc.NewVaList(value)
	defer libc.Xfree(tls, args)
	if code := sqlite3.Xsqlite3_config(tls, option, args); code != sqlite3.SQLITE_OK {
		panic(fmt.Sprintf("SQLite was used before its memory could be limited (code %d)", code))
	}
}

// setHeap cannot use the pragma, which only ever lowers the limit.
func setHeap(size int64) {
	tls := libc.NewTLS()
	defer tls.Close()
	sqlite3.Xsqlite3_hard_heap_limit64(tls, size)
	sqlite3.Xsqlite3_soft_heap_limit64(tls, sqliteCaches)
}

var limitHeap = sync.OnceFunc(func() { setHeap(sqliteOwnHeap) })

// largeStatements are those that ran out of memory in earlier tries of one transaction. Only
// the whole of that can be tried again, since SQLite may have rolled it back.
type largeStatements map[string]bool

type largeStatementsKey struct{}

// withRoom runs a statement. One that is known to be large takes the place of all large
// decoding meanwhile. A transaction cannot do so: it decodes facts, and waits for their sources.
func withRoom[T any](large largeStatements, text string, run func() (T, error)) (T, error) {
	if large[text] {
		defer memory.Take("sqlite", sqliteHeap)()
		debug.FreeOSMemory() // SQLite cannot use what Go keeps for later
		setHeap(sqliteHeap)
		defer setHeap(sqliteOwnHeap)
	}
	result, err := run()
	if large != nil && outOfMemory(err) {
		large[text] = true
	}
	return result, err
}

// limitMemory prepares a new connection. A writer gets no limit on values, which would
// stop it from changing any row that holds a long one.
func limitMemory(ctx context.Context, conn driverConn, readOnly bool) error {
	limitHeap()
	if !readOnly {
		return nil
	}
	// The driver sets limits only on a connection from a pool.
	pool := sql.OpenDB(lentConn{conn})
	pooled, err := pool.Conn(ctx)
	if err == nil {
		_, err = sqlite.Limit(pooled, sqlite3.SQLITE_LIMIT_LENGTH, sqliteValue)
		err = errors.Join(err, pooled.Close())
	}
	return errors.Join(err, pool.Close())
}

// A lentConn puts an open connection in a pool that cannot close it.
type lentConn struct{ driver.Conn }

func (c lentConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c lentConn) Unwrap() driver.Conn                          { return c.Conn }
func (lentConn) Driver() driver.Driver                          { return &sqlite.Driver{} }
func (lentConn) Close() error                                   { return nil }

// withoutLargeRows selects the first rows of query, and measures each before the driver
// can copy it. In place of one that is too large it puts a blob that is only just so.
// OFFSET keeps SQLite from merging the levels, which would work out each value twice.
func withoutLargeRows(query string, aliases []string, limit int) string {
	guarded := make([]string, len(aliases))
	for i, alias := range aliases {
		guarded[i] = fmt.Sprintf("CASE WHEN fits THEN %s END", alias)
	}
	guarded[0] = fmt.Sprintf("CASE WHEN fits THEN %s ELSE zeroblob(%d) END", aliases[0], maxResult)
	return fmt.Sprintf("WITH countersign_found (%s) AS (SELECT * FROM (%s) LIMIT %d OFFSET 0) "+
		"SELECT %s FROM (SELECT *, %s <= %d AS fits FROM countersign_found LIMIT -1 OFFSET 0)",
		strings.Join(aliases, ", "), query, limit, strings.Join(guarded, ", "), sumOfSizes(aliases), maxRawRow)
}

// sumOfSizes adds by halves, since SQLite limits how deep an expression may be.
func sumOfSizes(aliases []string) string {
	if half := len(aliases) / 2; half > 0 {
		return "(" + sumOfSizes(aliases[:half]) + " + " + sumOfSizes(aliases[half:]) + ")"
	}
	return "coalesce(octet_length(" + aliases[0] + "), 0)"
}

func (sqliteEngine) tooLarge(err error) (string, bool) {
	switch primaryCode(err) {
	case sqlite3.SQLITE_TOOBIG:
		return fmt.Sprintf("a row is too large: it has a value of more than %d MiB", sqliteValue>>20), true
	case sqlite3.SQLITE_NOMEM:
		return fmt.Sprintf("a row is too large: the statement needs more than SQLite could get, which is at most %d MiB of memory", sqliteHeap>>20), true
	}
	return "", false
}

// outOfMemory may be the doing of another statement, since they all share SQLite's heap.
func outOfMemory(err error) bool { return primaryCode(err) == sqlite3.SQLITE_NOMEM }
