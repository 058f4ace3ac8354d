package store_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/store"
)

// appendTogether logs from transactions that share no lock, enough for several
// pages, and checks the chain by the documented formula.
func appendTogether(t *testing.T, stores ...*fixture) {
	const commits, each = 40, 50
	var group errgroup.Group
	for i := range commits {
		group.Go(func() error {
			return stores[i%len(stores)].Update(t.Context(), []store.Lock{store.Lock(fmt.Sprint(i))}, func(tx *store.Tx) error {
				for n := range each {
					store.Log(tx, n)
				}
				return nil
			})
		})
	}
	require.NoError(t, group.Wait())

	entries := stores[0].entries()
	require.Len(t, entries, commits*each)
	var previous []byte
	for i, entry := range entries {
		data := fmt.Append(nil, i%each) // the entries of a commit stay together
		hash := sha256.Sum256(slices.Concat(previous, binary.BigEndian.AppendUint64(nil, uint64(i+1)), data))
		require.Equal(t, store.LogEntry{Seq: uint64(i + 1), Hash: hash[:], Data: data}, entry)
		previous = entry.Hash
	}
}

func TestLogIsOneChain(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) { appendTogether(t, f) })
}

func logFive(tx *store.Tx) {
	for n := range 5 {
		store.Log(tx, n)
	}
}

func TestTamperingBreaksTheLog(t *testing.T) {
	t.Parallel()
	for damage, want := range map[damage]string{
		editEntry:     "record 3 does not match its hash",
		removeEntry:   "record 3 is missing",
		swapEntries:   "record 2 does not match its hash",
		truncateLog:   "it ends at record 4 of 5",
		forgetLogHead: "record 1 lies past its recorded end",
	} {
		t.Run(string(damage), func(t *testing.T) {
			conform(t, func(t *testing.T, f *fixture) {
				f.write(logFive)
				require.NoError(t, f.Close())
				f.backend.damage(t, f.opts, damage)
				err := f.reopen().ReadLog(t.Context(), func(store.LogEntry) error { return nil })
				assert.ErrorContains(t, err, want)
			})
		})
	}
}
