//go:build integration

package store_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/store"
)

func TestAPoolerThatSharesSessionsIsNamed(t *testing.T) {
	server := pgtest.Shared(t)
	for name, c := range map[string]struct {
		settings []string
		idle     int // sessions that the pool has already
	}{
		"a new pool":        {[]string{"pool_mode = transaction"}, 0},
		"a pool of one":     {[]string{"pool_mode = transaction", "default_pool_size = 1"}, 1},
		"a pool in use":     {[]string{"pool_mode = transaction"}, 3},
		"two used in turn":  {[]string{"pool_mode = transaction", "server_round_robin = 1"}, 2},
		"five used in turn": {[]string{"pool_mode = transaction", "server_round_robin = 1"}, 5},
		"statement mode":    {[]string{"pool_mode = statement"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			opts := store.Options{Postgres: server.Pooled(t, server.NewDatabase(t), c.settings...)}
			var others []pgx.Tx
			for range c.idle {
				tx, err := connect(t, opts).Begin(t.Context())
				require.NoError(t, err)
				others = append(others, tx)
			}
			for _, tx := range others {
				require.NoError(t, tx.Commit(t.Context()))
			}

			for _, opts.ReadOnly = range []bool{true, false} {
				_, err := store.Open(t.Context(), opts)
				require.ErrorContains(t, err, "pooler in transaction mode")
			}
			var untouched bool
			require.NoError(t, connect(t, opts).QueryRow(t.Context(), `SELECT current_setting('default_transaction_read_only') = 'off'
				AND current_setting('enable_seqscan') = 'on' AND to_regclass('countersign_meta') IS NULL`, pgx.QueryExecModeSimpleProtocol).Scan(&untouched))
			assert.True(t, untouched, "other programs get the pool's sessions as they were")
		})
	}
}
