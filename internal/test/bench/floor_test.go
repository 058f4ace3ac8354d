package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
)

// floor times what any durable answer must pay for: an HTTP request over loopback,
// and a synced commit on the store's disk. Each carries 1 KiB.
func floor(ctx context.Context, t testing.TB, p plan) (roundTrip, commit samples) {
	payload := make([]byte, 1024)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer server.Close()
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "floor.db"), 0o600, nil)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()

	for i := range p.single {
		require.NoError(t, ctx.Err())
		time.Sleep(p.pause)
		start := time.Now()
		response, err := server.Client().Post(server.URL, "application/octet-stream", bytes.NewReader(payload))
		require.NoError(t, err)
		closed := response.Body.Close()
		roundTrip = append(roundTrip, time.Since(start))

		start = time.Now()
		err = db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("floor"))
			if err != nil {
				return err
			}
			return bucket.Put(fmt.Appendf(nil, "%08d", i), payload)
		})
		commit = append(commit, time.Since(start))
		require.NoError(t, errors.Join(closed, err))
	}
	return roundTrip, commit
}
