package store

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// callTimeout bounds each exchange with the database, waits for a connection
	// and for locks included.
	callTimeout = 5 * time.Second

	defaultConns = 16 // for transactions, unless the URL has pool_max_conns
	upkeepConns  = 2  // more, for jobs; signals take one more
)

// sqlSession is run on each new connection, so that no default of the server, the
// role or the URL weakens a promise.
const sqlSession = `
	-- A client that stalls loses its locks and its chance to commit.
	SET idle_in_transaction_session_timeout = '2s';
	SET statement_timeout = '5s';
	SET tcp_user_timeout = '5s';
	SET tcp_keepalives_idle = '2s';
	SET tcp_keepalives_interval = '1s';

	SET default_transaction_isolation = 'read committed';
	SELECT set_config('synchronous_commit', CASE found WHEN 'off' THEN 'on' ELSE found END, false)
	FROM current_setting('synchronous_commit') AS found;

	-- Each query has one right plan, an index walk, whatever size the table had
	-- when it was last analysed.
	SET plan_cache_mode = force_generic_plan;
	SET enable_seqscan = off;
	SET enable_bitmapscan = off;
	SET jit = off;`

// plainURL admits only a URL whose password, if any, ends where it seems to. Part
// of any other could be taken for a host or a database, which errors do print.
var plainURL = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

// errBadURL stands in for the parser's errors, which quote their input.
var errBadURL = errors.New("its address must be a URL like postgres://user:password@host:5432/database, " +
	"with special characters percent-encoded, valid parameters and readable certificate files")

func poolConfig(url string, readOnly bool) (*pgxpool.Config, error) {
	if !plainURL.MatchString(url) {
		return nil, errBadURL
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errBadURL
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultConns
	}
	config.PingTimeout = time.Second
	conn := config.ConnConfig
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = callTimeout
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "countersign"
	}
	setup := sqlSession + sqlMarkWriter + sqlShareSchema
	if readOnly {
		setup = sqlSession + `SET default_transaction_read_only = on;`
	}
	conn.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return conn.Exec(ctx, setup).Close()
	}
	return config, nil
}

// acquire returns a connection on which first has succeeded. It passes over
// those that died in the pool, as all do when the server restarts, so first must
// be safe to repeat.
func acquire(ctx context.Context, pool *pgxpool.Pool, first func(*pgxpool.Conn) error) (*pgxpool.Conn, error) {
	for tries := int32(0); ; tries++ {
		conn, err := pool.Acquire(ctx)
		if err != nil {
			return nil, err
		}
		if err = first(conn); err == nil {
			return conn, nil
		}
		dead := conn.Conn().IsClosed()
		release(conn)
		if !dead || ctx.Err() != nil || tries == pool.Stat().MaxConns() {
			return nil, err
		}
	}
}

// call runs fn, which must be safe to repeat, on a live connection.
func call(ctx context.Context, pool *pgxpool.Pool, fn func(context.Context, *pgxpool.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := acquire(ctx, pool, func(conn *pgxpool.Conn) error { return fn(ctx, conn) })
	if err == nil {
		release(conn)
	}
	return err
}

// release rolls back whatever conn has open and returns it to its pool.
func release(conn *pgxpool.Conn) {
	defer conn.Release()
	const idle = 'I'
	if conn.Conn().PgConn().TxStatus() != idle {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = conn.Exec(ctx, `ROLLBACK`) // if it fails the pool closes conn, to the same effect
	}
}
