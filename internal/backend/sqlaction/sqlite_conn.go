package sqlaction

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"modernc.org/sqlite"
)

const (
	forbidWrites = "PRAGMA query_only = 1"
	allowWrites  = "PRAGMA query_only = 0"
)

// A sqliteConnector opens connections that compile each statement once. The prepared
// statements of database/sql cannot do that: making one takes a connection of its
// own, and a write holds the only one.
type sqliteConnector struct {
	uri      string
	readOnly bool
}

func (sqliteConnector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c sqliteConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Driver().Open(c.uri)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(driverConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T lacks a method that is needed", opened), opened.Close())
	}
	if err := limitMemory(ctx, conn, c.readOnly); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &sqliteConn{driverConn: conn, compiled: map[string]driverStmt{}}, nil
}

type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type driverStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

type adHocKey struct{}

// asAdHoc marks work whose statements may never come again, and are not to be kept.
func asAdHoc(ctx context.Context) context.Context { return context.WithValue(ctx, adHocKey{}, true) }

// A sqliteConn keeps every statement that it has run, but for ad-hoc ones. The texts of
// the others come from the configuration, so there are few.
type sqliteConn struct {
	driverConn
	compiled map[string]driverStmt
	stuck    bool            // between forbidWrites and allowWrites
	large    largeStatements // of the newest transaction
}

func (c *sqliteConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	c.large, _ = ctx.Value(largeStatementsKey{}).(largeStatements)
	return c.driverConn.BeginTx(ctx, opts)
}

func (c *sqliteConn) compile(ctx context.Context, text string) (driverStmt, error) {
	if stmt, ok := c.compiled[text]; ok {
		return stmt, nil
	}
	prepared, err := c.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	stmt, ok := prepared.(driverStmt)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T lacks a method that is needed", prepared), prepared.Close())
	}
	c.compiled[text] = stmt
	return stmt, nil
}

func (c *sqliteConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	if text == forbidWrites || text == allowWrites { // a pragma acts as it is compiled
		result, err := c.driverConn.ExecContext(ctx, text, args)
		c.stuck = text == forbidWrites || err != nil
		return result, err
	}
	return withRoom(c.large, text, func() (driver.Result, error) {
		if ctx.Value(adHocKey{}) != nil {
			return c.driverConn.ExecContext(ctx, text, args)
		}
		stmt, err := c.compile(ctx, text)
		if err != nil {
			return nil, err
		}
		return stmt.ExecContext(ctx, args)
	})
}

func (c *sqliteConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	return withRoom(c.large, text, func() (driver.Rows, error) {
		if ctx.Value(adHocKey{}) != nil {
			return c.driverConn.QueryContext(ctx, text, args)
		}
		stmt, err := c.compile(ctx, text)
		if err != nil {
			return nil, err
		}
		return stmt.QueryContext(ctx, args)
	})
}

// IsValid keeps a writer out of the pool if its transaction was cancelled while
// writes were forbidden.
func (c *sqliteConn) IsValid() bool { return !c.stuck && c.driverConn.IsValid() }

func (c *sqliteConn) Close() error {
	var errs []error
	for _, stmt := range c.compiled {
		errs = append(errs, stmt.Close())
	}
	return errors.Join(append(errs, c.driverConn.Close())...)
}
