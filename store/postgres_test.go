//go:build integration

package store_test

import (
	"context"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/store"
)

func init() {
	backends = append(backends, backend{"postgres", postgresPlace, damagePostgres, dumpPostgres})
}

func postgresPlace(t *testing.T) store.Options {
	return store.Options{Postgres: pgtest.Shared(t).NewDatabase(t)}
}

func connect(t *testing.T, opts store.Options) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), opts.Postgres)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func execute(t *testing.T, opts store.Options, sql string) {
	t.Helper()
	_, err := connect(t, opts).Exec(t.Context(), sql)
	require.NoError(t, err)
}

func query[T any](t *testing.T, opts store.Options, sql string) (v T) {
	t.Helper()
	require.NoError(t, connect(t, opts).QueryRow(t.Context(), sql).Scan(&v))
	return v
}

func damagePostgres(t *testing.T, opts store.Options, d damage) {
	execute(t, opts, map[damage]string{
		editEntry:     `UPDATE countersign_log SET data = '9' WHERE seq = 3`,
		removeEntry:   `DELETE FROM countersign_log WHERE seq = 3`,
		swapEntries:   `UPDATE countersign_log a SET hash = b.hash, data = b.data FROM countersign_log b WHERE a.seq IN (2, 3) AND b.seq = 5 - a.seq`,
		truncateLog:   `DELETE FROM countersign_log WHERE seq = 5`,
		forgetLogHead: `UPDATE countersign_meta SET log_seq = 0, log_hash = ''`,
		newerFormat:   `UPDATE countersign_meta SET format = 99`,
	}[d])
}

func dumpPostgres(t *testing.T, opts store.Options) []byte {
	return query[[]byte](t, opts, `
		SELECT string_agg(table_to_xml(tablename::text::regclass, true, false, '')::text, '' ORDER BY tablename)
		FROM pg_tables WHERE schemaname = current_schema()`)
}

func TestReplicasStartTogether(t *testing.T) {
	t.Parallel()
	opts := postgresPlace(t)
	var group errgroup.Group
	for range 6 {
		group.Go(func() error {
			s, err := store.Open(t.Context(), opts)
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	require.NoError(t, group.Wait())
}

func TestRaisingTheFormatOutdatesOlderReplicasForGood(t *testing.T) {
	t.Parallel()
	const adoptAsFormat1 = `INSERT INTO countersign_configs (digest, ticket) VALUES ('old', '') ON CONFLICT (digest) DO UPDATE SET superseded = NULL`
	opts := postgresPlace(t)
	open(t, opts)
	execute(t, opts, `UPDATE countersign_meta SET format = 1;`+adoptAsFormat1)

	s, err := store.Open(t.Context(), opts)
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	assert.Equal(t, 2, query[int](t, opts, `SELECT format FROM countersign_meta`))
	assert.Zero(t, query[int](t, opts, `SELECT count(*) FROM countersign_configs WHERE superseded IS NULL`))
	_, err = connect(t, opts).Exec(t.Context(), adoptAsFormat1)
	require.ErrorContains(t, err, "countersign_upgraded")

	require.NoError(t, s.Adopt(t.Context(), "old", s.Now().AddDate(-1, 0, 0)))
	assert.NoError(t, s.Ready(t.Context()), "the same file, however old, is current under the new program")
}

func TestSchemasAreSeparateStores(t *testing.T) {
	t.Parallel()
	opts := postgresPlace(t)
	other := store.Options{Postgres: opts.Postgres + "&search_path=other,public"}
	execute(t, opts, `CREATE SCHEMA other`)
	a, b := open(t, opts), open(t, other)

	finish := a.occupy()
	b.write(put("theirs"))
	require.NoError(t, finish(), "it was not waited out")
	assert.Equal(t, []string{"counter"}, a.stored())
	assert.Equal(t, []string{"theirs"}, b.stored())

	_, err := store.Open(t.Context(), store.Options{Postgres: opts.Postgres + "&search_path=missing"})
	require.ErrorContains(t, err, "search_path")
}

func TestWrongPasswordIsNotPrinted(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(postgresPlace(t).Postgres)
	require.NoError(t, err)
	address.User = url.UserPassword("postgres", "hunter2")
	_, err = store.Open(t.Context(), store.Options{Postgres: address.String()})
	require.ErrorContains(t, err, "authentication failed")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestCommitsAreSynchronousWhateverTheDefault(t *testing.T) {
	t.Parallel()
	opts := postgresPlace(t)
	f := open(t, store.Options{Postgres: opts.Postgres + "&synchronous_commit=off"})
	execute(t, opts, `ALTER TABLE countersign_records ADD setting text DEFAULT current_setting('synchronous_commit')`)
	f.write(increment)
	assert.Equal(t, "on", query[string](t, opts, `SELECT setting FROM countersign_records`))
}

func TestFutureTimersCostNothing(t *testing.T) {
	t.Parallel()
	const timers = 100_000
	f := open(t, postgresPlace(t))
	attempts := f.handle(5, chores)
	stop := f.run(0)
	f.idle(attempts) // plans are made while the table is small
	for range 10 {
		f.write(func(tx *store.Tx) {
			for range timers / 10 {
				chores.At(tx, tx.Now().Add(time.Hour), "timer")
			}
		})
	}
	for range 20 {
		f.idle(attempts)
	}
	stop()
	require.NoError(t, f.Close())

	// A session reports its statistics as it ends.
	execute(t, f.opts, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'countersign'`)
	read := query[int](t, f.opts, `
		SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid)::bigint
		FROM pg_stat_user_tables t WHERE relname = 'countersign_jobs'`)
	assert.Positive(t, read)
	assert.Less(t, read, timers/10, "rows and index entries read")
}
