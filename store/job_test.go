package store_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

func (f *fixture) add(to string, payloads ...string) {
	f.t.Helper()
	f.write(func(tx *store.Tx) {
		for _, payload := range payloads {
			chores.Add(tx, lane(to), payload)
		}
	})
}

func TestLaneOrdersJobsOfEveryKind(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores, extras)
		f.run(0)
		f.write(func(tx *store.Tx) { extras.Add(tx, lane("a"), "1"); chores.Add(tx, lane("a"), "2") })
		require.NoError(t, extras.Submit(t.Context(), f.Store, lane("a"), "3"))
		for _, payload := range []string{"1", "2", "3"} {
			running := expect(t, attempts, payload)
			f.idle(attempts)
			running.end(nil)
		}
		f.idle(attempts)
	})
}

func TestLanesWithRelatedNamesAreSeparate(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		f.run(0)
		for _, name := range []string{"a\x00b", "ab", "a"} {
			f.add(name, name)
			expect(t, attempts, name)
		}
	})
}

func TestFailingJobHoldsUpOnlyItsLane(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(1, chores)
		f.run(0)
		f.add("a", "stuck", "behind")
		first := expect(t, attempts, "stuck")
		assert.False(t, first.Rerun())
		first.end(store.RetryIn(time.Hour, errBoom))
		assert.Equal(t, time.Hour, receive(t, f.retries))

		f.clock.Advance(59 * time.Minute)
		f.idle(attempts)
		f.clock.Advance(time.Minute)
		again := expect(t, attempts, "stuck")
		assert.True(t, again.Rerun())
		assert.Zero(t, again.Failures(), "RetryIn is no failure")
		again.end(nil)
		assert.False(t, expect(t, attempts, "behind").Rerun())
	})
}

func TestBackOffDoublesUpToALimit(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(1, chores)
		f.run(0)
		f.add("a", "job")
		var due time.Time
		for failures := range 13 {
			running := expect(t, attempts, "job")
			assert.Equal(t, failures, running.Failures())
			assert.False(t, f.Now().Before(due))
			wait := min(250*time.Millisecond<<failures, 5*time.Minute)
			due = f.Now().Add(wait)
			running.end(errBoom)
			require.Equal(t, wait, receive(t, f.retries))
			f.clock.Advance(wait)
		}
	})
}

func TestPanicIsAFailure(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		survived := make(chan int, 1)
		chores.Handle(f.Store, 1, func(_ context.Context, job *store.Job, _ string) error {
			if !job.Rerun() {
				panic("bug")
			}
			survived <- job.Failures()
			return nil
		})
		f.run(0)
		f.add("a", "job")
		assert.Equal(t, 1, receive(t, survived))
	})
}

func TestFinishCommitsWithTheTransaction(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		f.run(0)
		f.add("a", "1", "2")
		running := expect(t, attempts, "1")
		finish := func(tx *store.Tx) { increment(tx); running.Finish(tx) }

		f.faults <- failBefore
		require.ErrorIs(t, f.try(running.ctx, finish), errBoom)
		require.NoError(t, running.Confirm(running.ctx))
		f.idle(attempts)

		require.NoError(t, f.try(running.ctx, finish))
		expect(t, attempts, "2")
		require.ErrorIs(t, running.Confirm(running.ctx), store.ErrSuperseded)
		require.NoError(t, f.try(running.ctx, increment), "it may go on writing")
		assert.Equal(t, 2, f.counter())

		running.end(errBoom)
		receive(t, running.ctx.Done())
		assert.Empty(t, f.retries, "a finished job stays finished")
	})
}

func TestFinishThatLandsUnseenIsNotRepeated(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		f.run(0)
		f.add("a", "job")
		running := expect(t, attempts, "job")
		finish := func(tx *store.Tx) { increment(tx); running.Finish(tx) }
		f.faults <- failAfter
		require.ErrorIs(t, f.try(running.ctx, finish), errBoom)
		require.ErrorIs(t, f.try(running.ctx, finish), store.ErrSuperseded)
		running.end(errBoom)
		f.clock.Advance(time.Hour)
		f.idle(attempts)
		assert.Equal(t, 1, f.counter())
	})
}

func TestLostResultRunsTheJobAgain(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		f.run(0)
		f.add("a", "job")
		first := expect(t, attempts, "job")
		f.faults <- failBefore
		first.end(nil)
		assert.True(t, expect(t, attempts, "job").Rerun())

		lingering := context.WithoutCancel(first.ctx)
		require.ErrorIs(t, f.try(lingering, increment), store.ErrSuperseded)
		require.ErrorIs(t, first.Confirm(lingering), store.ErrSuperseded)
	})
}

func TestTimersWaitForTheClockAlone(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		f.run(0)
		f.write(func(tx *store.Tx) {
			chores.At(tx, tx.Now().Add(2*time.Hour), "late")
			chores.At(tx, tx.Now().Add(time.Hour), "soon")
			chores.At(tx, time.Time{}, "overdue")
		})
		for _, payload := range []string{"overdue", "soon", "late"} {
			expect(t, attempts, payload)
			f.idle(attempts)
			f.clock.Advance(time.Hour)
		}
	})
}

func TestLimitIsPerKind(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts, limited := f.handle(5, chores), f.handle(2, extras)
		f.run(0)
		f.write(func(tx *store.Tx) {
			for i := range 4 {
				extras.Add(tx, lane(fmt.Sprint(i)), "job")
			}
		})
		first := receive(t, limited)
		receive(t, limited)
		f.idle(attempts)
		assert.Empty(t, limited)

		first.end(nil)
		receive(t, limited)
		f.idle(attempts)
		assert.Empty(t, limited)
	})
}

func TestDrainLetsRunningJobsFinish(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		ctx, cancel := context.WithCancel(t.Context())
		stopped := start(func() error { f.Run(ctx, patience); return nil })
		f.add("a", "1", "2")
		running := expect(t, attempts, "1")
		cancel()
		require.NoError(t, f.try(running.ctx, increment))
		running.end(nil)
		require.NoError(t, receive(t, stopped))
		assert.Empty(t, attempts, "nothing new starts")

		f = f.reopen()
		attempts = f.handle(5, chores)
		f.run(0)
		expect(t, attempts, "2")
	})
}

func TestJobCutShortRunsAgain(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(5, chores)
		stop := f.run(time.Millisecond)
		f.add("a", "job")
		running := expect(t, attempts, "job")
		stop()
		require.Error(t, running.Confirm(running.ctx))

		f = f.reopen()
		attempts = f.handle(5, chores)
		f.run(0)
		again := expect(t, attempts, "job")
		assert.True(t, again.Rerun())
		assert.Zero(t, again.Failures())
	})
}
