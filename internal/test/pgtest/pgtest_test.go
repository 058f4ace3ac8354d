//go:build integration

package pgtest

import (
	"net"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func TestServerKeepsDataUntilStopped(t *testing.T) {
	s, err := Start()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Stop()) })
	url := s.NewDatabase(t)
	run := func(sql string) {
		conn, err := pgx.Connect(t.Context(), url)
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), sql)
		require.NoError(t, err)
		require.NoError(t, conn.Close(t.Context()))
	}

	run("CREATE TABLE kept ()")
	for _, mode := range []Mode{Fast, Immediate} {
		require.NoError(t, s.Restart(mode))
		run("SELECT FROM kept")
	}

	require.NoError(t, s.Stop())
	require.NoDirExists(t, s.dir)
	listener, err := net.ListenTCP("tcp", s.address)
	require.NoError(t, err, "the port is free again")
	require.NoError(t, listener.Close())
}
