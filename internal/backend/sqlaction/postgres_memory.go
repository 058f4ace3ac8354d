package sqlaction

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/stdlib"
)

// PostgreSQL states the length of each row, error and notice before it sends it. The driver
// hangs up rather than read one that is too long, and that rolls the transaction back.
const (
	maxMessage = 1 << 20
	// maxOwnMessage is for Countersign's own rare reads: of its ledger, and of a whole plan.
	maxOwnMessage = 32 << 20
)

type ownReadKey struct{}

// asOwnRead raises the limit for statements that are given a [binding].
func asOwnRead(ctx context.Context) context.Context {
	return context.WithValue(ctx, ownReadKey{}, true)
}

func limitMessages(ctx context.Context, conn *pgx.Conn) {
	limit := maxMessage
	if ctx.Value(ownReadKey{}) != nil {
		limit = maxOwnMessage
	}
	conn.PgConn().Frontend().SetMaxBodyLen(limit)
}

func (postgresEngine) tooLarge(err error) (string, bool) {
	if _, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLong {
		return fmt.Sprintf("a row is too large, or a message from the database is: it has more than %d MiB", maxMessage>>20), true
	}
	return "", false
}

// A postgresConnector opens connections that keep none of the rows that a write returns.
type postgresConnector struct{ driver.Connector }

func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(*stdlib.Conn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T is not the driver's connection", opened), opened.Close())
	}
	limitMessages(ctx, conn.Conn())
	return postgresConn{conn}, nil
}

type postgresConn struct{ *stdlib.Conn }

// ExecContext drops each row as it comes. The driver's own would collect them all first.
func (c postgresConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) != 1 { // the operator's and the agent's statements have one binding
		return c.Conn.ExecContext(ctx, text, args)
	}
	rows, _ := c.Conn.Conn().Query(ctx, text, args[0].Value) // rows.Err has the error too
	defer rows.Close()
	for more := true; more; {
		more = rows.Next()
	}
	if pgconn.SafeToRetry(rows.Err()) {
		return nil, driver.ErrBadConn
	}
	return driver.RowsAffected(rows.CommandTag().RowsAffected()), rows.Err()
}
