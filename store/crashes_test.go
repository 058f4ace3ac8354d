package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

// A process is one run of a store's jobs.
type process struct {
	*fixture
	attempts <-chan attempt
	stop     func()
}

func (f *fixture) boot() process { return process{f, f.handle(5, chores), f.run(0)} }

func (p process) restart() process {
	p.stop()
	return p.reopen().boot()
}

// crash is a restart in which the running job gets to store nothing.
func (p process) crash() process {
	p.faults <- failBefore
	return p.restart()
}

// crashDuring lets each of count processes start the job, and returns the next one.
func (p process) crashDuring(payload string, count int) process {
	p.t.Helper()
	for range count {
		require.False(p.t, expect(p.t, p.attempts, payload).SetAside())
		p = p.crash()
	}
	return p
}

func (p process) records() int {
	contents, err := p.Check(p.t.Context())
	require.NoError(p.t, err)
	return contents.Records
}

func TestAJobThatWasRunningAtFourCrashesIsSetAside(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.add("a", "poison")
		p := f.boot().crashDuring("poison", 4)

		last := expect(t, p.attempts, "poison")
		assert.True(t, last.SetAside())
		last.end(store.RetryIn(0, errBoom))
		last = expect(t, p.attempts, "poison")
		assert.True(t, last.SetAside(), "until it is finished")
		p.add("a", "behind")
		require.NoError(t, p.try(last.ctx, last.Finish))

		assert.False(t, expect(t, p.attempts, "behind").SetAside())
		assert.Zero(t, p.records(), "its count goes with it")
	})
}

func TestAJobThatCrashesEvenWhenSetAsideWaitsAnHour(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.add("a", "poison")
		p := f.boot().crashDuring("poison", 4)
		expect(t, p.attempts, "poison")
		p = p.crash()

		assert.Equal(t, time.Hour, receive(t, p.retries))
		p.idle(p.attempts)
		p.clock.Advance(time.Hour)
		assert.True(t, expect(t, p.attempts, "poison").SetAside(), "it is not lost")
	})
}

func TestOnlyCrashesInARowSetAJobAside(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.add("a", "job")
		p := f.boot()
		for range 5 {
			require.False(t, expect(t, p.attempts, "job").SetAside())
			p = p.restart()
		}
		for range 5 {
			running := expect(t, p.attempts, "job")
			require.False(t, running.SetAside())
			p.faults <- failBefore // the store is away as the attempt ends
			running.end(errBoom)
		}
		for range 2 {
			p = p.crashDuring("job", 2)
			running := expect(t, p.attempts, "job")
			require.False(t, running.SetAside())
			running.end(store.RetryIn(0, errBoom))
		}
		for range 2 {
			p = p.crashDuring("job", 2)
			running := expect(t, p.attempts, "job")
			require.False(t, running.SetAside())
			p.faults <- failBefore // an attempt that an outage ends shows just as well that the job kills nothing
			running.end(errBoom)
		}
		expect(t, p.attempts, "job").end(nil)
		p.add("a", "behind")
		expect(t, p.attempts, "behind")
		assert.Zero(t, p.records())
	})
}

func TestAJobThatWaitedThroughCrashesIsNotSetAside(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		f.add("a", "poison")
		f.write(func(tx *store.Tx) { chores.At(tx, tx.Now().Add(time.Minute), "timer") })
		p := f.boot().crashDuring("poison", 4)
		expect(t, p.attempts, "poison")
		p.clock.Advance(time.Minute)
		assert.False(t, expect(t, p.attempts, "timer").SetAside())
	})
}
