//go:build integration

package store_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/pgtest"
	"github.com/countersign-dev/countersign/store"
)

// A link carries one replica's connections. While it is cut they stay open and
// silent, which is all that the database sees of a paused process.
type link struct {
	store.Options
	gate sync.RWMutex
	// cutAt, if set, cuts the link just before this text would have passed.
	cutAt atomic.Pointer[tripwire]
}

type tripwire struct {
	text []byte
	trip func()
}

func newLink(t *testing.T, to store.Options) *link {
	address, err := url.Parse(to.Postgres)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, listener.Close()) })
	database := address.Host
	address.Host = listener.Addr().String()
	l := &link{Options: store.Options{Postgres: address.String()}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", database)
			if err != nil {
				_ = client.Close()
				continue
			}
			go l.carry(client, server)
			go l.carry(server, client)
		}
	}()
	return l
}

func (l *link) carry(to io.WriteCloser, from io.Reader) {
	buffer := make([]byte, 32<<10)
	for err := error(nil); err == nil; {
		var n int
		if n, err = from.Read(buffer); n > 0 {
			data := buffer[:n]
			if wire := l.cutAt.Load(); wire != nil && bytes.Contains(data, wire.text) {
				at := bytes.Index(data, wire.text)
				_, _ = to.Write(data[:at]) // the next write fails too
				data = data[at:]
				wire.trip()
			}
			l.gate.RLock()
			_, err = to.Write(data)
			l.gate.RUnlock()
		}
	}
	_ = to.Close()
}

func (l *link) cut(t *testing.T) (mend func()) {
	l.gate.Lock()
	mend = sync.OnceFunc(l.gate.Unlock)
	t.Cleanup(mend)
	return mend
}

func TestSilentReplicaIsTakenOver(t *testing.T) {
	t.Parallel()
	opts := postgresPlace(t)
	link := newLink(t, opts)
	a, b := open(t, link.Options), open(t, opts)
	first, second := a.handle(1, chores), b.handle(5, chores)

	// The older job shows that a heartbeat keeps a lease past its time.
	steady := b.handle(5, extras)
	b.write(func(tx *store.Tx) { extras.Add(tx, lane("b"), "steady") })
	a.add("a", "1", "2")
	stop := a.run(0)
	stale := expect(t, first, "1")
	b.run(0)
	kept := expect(t, steady, "steady")

	mend, began := link.cut(t), time.Now()
	fresh := expect(t, second, "1")
	assert.Less(t, time.Since(began), 10*time.Second)
	assert.True(t, fresh.Rerun())
	assert.True(t, query[bool](t, opts, `SELECT lease > now() + '2s' FROM countersign_jobs WHERE kind = 'extras'`))
	require.NoError(t, kept.Confirm(kept.ctx))

	mend()
	receive(t, stale.ctx.Done())
	require.ErrorIs(t, a.try(stale.ctx, increment), store.ErrSuperseded)
	require.ErrorIs(t, stale.Confirm(stale.ctx), store.ErrSuperseded)
	a.write(increment) // outside the claim
	stop()

	require.NoError(t, b.try(fresh.ctx, fresh.Finish))
	assert.False(t, expect(t, second, "2").Rerun())
}

func TestStalledLockHolderIsCutOff(t *testing.T) {
	a, b := replicas(t)
	finish := a.occupy()
	b.write(increment)
	b.write(increment)
	require.Error(t, finish())
	assert.Equal(t, 2, a.counter())
}

func TestReplicaFrozenInMidBatchIsCutOff(t *testing.T) {
	t.Parallel()
	opts := postgresPlace(t)
	link := newLink(t, opts)
	a, b := open(t, link.Options), open(t, opts)
	frozen, thaw := make(chan struct{}), make(chan struct{})
	defer close(thaw)
	link.cutAt.Store(&tripwire{[]byte("last words"), func() { close(frozen); <-thaw }})
	go func() {
		_ = a.try(context.Background(), func(tx *store.Tx) { increment(tx); store.Log(tx, "last words") })
	}()
	receive(t, frozen)

	began := time.Now()
	b.write(increment)
	assert.Less(t, time.Since(began), 4500*time.Millisecond)
	assert.Equal(t, 1, b.counter())
	assert.Empty(t, b.entries())
}

func TestCallsFailWhileTheDatabaseIsSilent(t *testing.T) {
	t.Parallel()
	link := newLink(t, postgresPlace(t))
	f := open(t, link.Options)
	mend, began := link.cut(t), time.Now()
	update := start(func() error { return f.try(context.Background(), increment) })
	require.Error(t, f.Ready(context.Background()))
	assert.Less(t, time.Since(began), 4*time.Second)
	require.Error(t, receive(t, update))
	assert.Less(t, time.Since(began), 8*time.Second)

	mend()
	f.write(increment)
	assert.Equal(t, 1, f.counter())
}

func TestWorkResumesAfterARestart(t *testing.T) {
	t.Parallel()
	for _, mode := range []pgtest.Mode{pgtest.Fast, pgtest.Immediate} {
		t.Run(string(mode), func(t *testing.T) {
			server, err := pgtest.Start()
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, server.Stop()) })
			opts := store.Options{Postgres: server.NewDatabase(t)}
			a, b := open(t, opts), open(t, opts)
			attempts := a.handle(5, chores)
			a.run(0)
			a.add("a", "1", "2")
			running := expect(t, attempts, "1")
			appendTogether(t, a, b) // fills the pools

			require.NoError(t, server.Restart(mode))
			a.write(increment) // dead connections cost the caller nothing
			assert.Equal(t, 1, b.counter())

			require.NoError(t, server.Halt(mode))
			require.Error(t, a.Ready(t.Context()))
			require.Error(t, chores.Submit(t.Context(), a.Store, lane("b"), "refused"))
			require.NoError(t, server.Resume())

			require.NoError(t, a.Ready(t.Context()))
			require.NoError(t, a.try(running.ctx, running.Finish), "it still holds its job")
			expect(t, attempts, "2")
			a.idle(attempts)
			assert.Len(t, b.entries(), 2000)
			wakesPromptly(t, a, b)
		})
	}
}
