package sqlaction

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

func TestSQLiteBlocksKeepTheirContentAndGoBackToTheKernel(t *testing.T) {
	tls := libc.NewTLS()
	defer tls.Close()
	p := sqlite3.Xsqlite3_malloc(tls, 8)
	copy(libc.GoBytes(p, 8), "contents")
	for _, size := range []int32{largeBlock - 8, largeBlock, 3 << 20, largeBlock, 16, 5 << 20} {
		p = sqlite3.Xsqlite3_realloc(tls, p, size)
		require.EqualValues(t, size, sqlite3.Xsqlite3_msize(tls, p))
		block := libc.GoBytes(p, int(size))
		require.Equal(t, "contents", string(block[:8]))
		block[size-1] = 1
	}
	mapping := libc.GoBytes(p-blockHeader, 5<<20)
	require.NoError(t, unix.Msync(mapping, unix.MS_ASYNC))
	sqlite3.Xsqlite3_free(tls, p)
	assert.ErrorIs(t, unix.Msync(mapping, unix.MS_ASYNC), unix.ENOMEM, "it is no longer mapped")
}
