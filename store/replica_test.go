//go:build integration

package store_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/store"
)

func replicas(t *testing.T) (a, b *fixture) {
	t.Parallel()
	opts := postgresPlace(t)
	return open(t, opts), open(t, opts)
}

func TestReplicasShareLocks(t *testing.T) {
	a, b := replicas(t)
	contend(t, a, b)
}

func TestReplicasShareTheLog(t *testing.T) {
	a, b := replicas(t)
	appendTogether(t, a, b)
}

// Jobs are added as fast as they finish, so that each lane keeps running dry.
func TestReplicasKeepLanesInOrder(t *testing.T) {
	a, b := replicas(t)
	const lanes, each = 6, 50
	type step struct{ Lane, N int }
	const steps store.Queue[step] = "steps"

	var mu sync.Mutex
	var next [lanes]int
	ran := make(chan struct{}, 2*lanes*each)
	both := []*fixture{a, b}
	for _, f := range both {
		steps.Handle(f.Store, 2, func(_ context.Context, job *store.Job, s step) error {
			mu.Lock()
			defer mu.Unlock()
			assert.Equal(t, next[s.Lane], s.N)
			assert.False(t, job.Rerun())
			next[s.Lane]++
			ran <- struct{}{}
			return nil
		})
		f.run(patience)
	}
	var group errgroup.Group
	for l := range lanes {
		group.Go(func() (err error) {
			for n := 0; n < each && err == nil; n++ {
				err = steps.Submit(t.Context(), both[n%2].Store, store.Lane{Lock: store.Lock(fmt.Sprint(l))}, step{l, n})
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	for range lanes * each {
		receive(t, ran)
	}
}

// Holding the log's head stops both commits at their last step, where neither
// can see what the other did.
func TestJobAddedAsItsLaneEmptiesStillRuns(t *testing.T) {
	a, b := replicas(t)
	attempts := a.handle(5, chores)
	a.run(0)
	a.add("a", "1")
	running := expect(t, attempts, "1")

	blocker, observer := connect(t, a.opts), connect(t, a.opts)
	_, err := blocker.Exec(t.Context(), `BEGIN; SELECT FROM countersign_meta FOR UPDATE`)
	require.NoError(t, err)
	added := start(func() error {
		return b.try(t.Context(), func(tx *store.Tx) { chores.Add(tx, lane("a"), "2"); store.Log(tx, "added") })
	})
	finished := start(func() error {
		return a.Update(running.ctx, []store.Lock{"other"}, func(tx *store.Tx) error {
			running.Finish(tx)
			store.Log(tx, "finished")
			return nil
		})
	})
	for waiting := 0; waiting < 2 && len(added)+len(finished) == 0; {
		require.NoError(t, observer.QueryRow(t.Context(),
			`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&waiting))
	}
	require.NoError(t, blocker.Close(t.Context()))

	require.NoError(t, receive(t, added))
	require.NoError(t, receive(t, finished))
	expect(t, attempts, "2")
}

// wakesPromptly makes more round trips than polling could serve in time.
func wakesPromptly(t *testing.T, sender, receiver *fixture) {
	began := time.Now()
	for i := range 10 {
		name := fmt.Sprint("parcel", i)
		waiter := receiver.await("any\x00topic é", name)
		sender.write(func(tx *store.Tx) { put(name)(tx); tx.Signal("any\x00topic é") })
		require.NoError(t, receive(t, waiter))
		require.Less(t, time.Since(began), 15*time.Second)
	}
}

func TestSignalsCrossReplicas(t *testing.T) {
	a, b := replicas(t)
	wakesPromptly(t, a, b)

	attempts := b.handle(1, chores)
	b.run(0)
	began := time.Now()
	for range 20 {
		a.idle(attempts)
	}
	assert.Less(t, time.Since(began), 10*time.Second)
}

func TestShutdownGivesJobsBack(t *testing.T) {
	a, b := replicas(t)
	first, second := a.handle(1, chores), b.handle(1, chores)
	stop := a.run(0)
	a.add("a", "job")
	expect(t, first, "job")
	stop()
	assert.True(t, query[bool](t, a.opts, `SELECT lease IS NULL FROM countersign_jobs`))
	b.run(0)
	assert.True(t, expect(t, second, "job").Rerun())
}

func TestClaimIsCheckedInTheCommit(t *testing.T) {
	a, _ := replicas(t)
	attempts := a.handle(1, chores)
	a.run(0)
	a.add("a", "job")
	running := expect(t, attempts, "job")

	// As when the heartbeat has not yet noticed.
	unaware := context.WithoutCancel(running.ctx)
	a.faults <- func(commit func() error) error {
		execute(t, a.opts, `UPDATE countersign_jobs SET claims = claims + 1, lease = 'infinity'`)
		return commit()
	}
	require.ErrorIs(t, a.try(unaware, everything), store.ErrSuperseded)
	require.ErrorIs(t, running.Confirm(unaware), store.ErrSuperseded)
	require.ErrorIs(t, a.try(t.Context(), running.Finish), store.ErrSuperseded)
	assert.Empty(t, a.stored())
	assert.Empty(t, a.entries())

	running.end(errBoom)
	a.idle(attempts)
	assert.True(t, query[bool](t, a.opts, `SELECT failures = 0 AND lease = 'infinity' FROM countersign_jobs`), "nothing is recorded")
}

func TestAdopt(t *testing.T) {
	a, b := replicas(t)
	ctx, longAgo := t.Context(), time.Now().Add(-time.Hour)
	require.NoError(t, a.Adopt(ctx, "old", longAgo))
	require.NoError(t, b.Adopt(ctx, "old", longAgo))
	require.NoError(t, a.Ready(ctx))

	finish := a.occupy()
	require.NoError(t, b.Adopt(ctx, "new", longAgo))
	require.ErrorIs(t, finish(), store.ErrOutdated)
	require.ErrorIs(t, a.Ready(ctx), store.ErrOutdated)
	assert.Zero(t, a.counter())

	a = a.reopen()
	a.write(increment) // unchecked until it adopts
	require.NoError(t, a.Adopt(ctx, "old", longAgo))
	require.ErrorIs(t, a.try(ctx, increment), store.ErrOutdated, "a restart rolls nothing back")
	require.NoError(t, b.Ready(ctx))

	require.NoError(t, a.Adopt(ctx, "old", time.Now()))
	a.write(increment)
	require.ErrorIs(t, b.Ready(ctx), store.ErrOutdated, "a revert does")
}

func TestReloadSparesOnlyWhatWasCurrent(t *testing.T) {
	a, b := replicas(t)
	require.NoError(t, a.Adopt(t.Context(), "old", time.Now()))
	require.NoError(t, b.Adopt(t.Context(), "old", time.Now()))

	finish := a.occupy()
	require.NoError(t, a.Adopt(t.Context(), "new", time.Now()))
	require.NoError(t, finish())

	finish = b.occupy()
	require.NoError(t, b.Adopt(t.Context(), "new", time.Now()))
	require.ErrorIs(t, finish(), store.ErrOutdated)
	b.write(increment)
}

func TestOutdatedReplicaHandsItsJobsOn(t *testing.T) {
	a, b := replicas(t)
	old, current := a.handle(5, chores), b.handle(5, chores)
	require.NoError(t, a.Adopt(t.Context(), "old", time.Now()))
	a.run(0)
	a.add("a", "refused")
	refused := expect(t, old, "refused")
	a.add("b", "done")
	done := expect(t, old, "done")

	require.NoError(t, b.Adopt(t.Context(), "new", time.Now()))
	require.NoError(t, chores.Submit(t.Context(), a.Store, lane("b"), "click"))
	require.ErrorIs(t, refused.Confirm(refused.ctx), store.ErrOutdated)
	require.ErrorIs(t, a.try(refused.ctx, increment), store.ErrOutdated)
	refused.end(nil) // hiding the error loses no job

	b.run(0)
	again := expect(t, current, "refused")
	assert.True(t, again.Rerun())
	assert.Zero(t, again.Failures())

	done.end(nil) // work that needed no commit is not repeated
	assert.False(t, expect(t, current, "click").Rerun())
	assert.Empty(t, old)
}
