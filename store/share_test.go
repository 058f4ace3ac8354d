package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/store"
)

// addTo adds count jobs to a share, each with its person's name as its payload.
func (f *fixture) addTo(share store.Share, count int) {
	f.t.Helper()
	f.write(func(tx *store.Tx) {
		for range count {
			chores.In(share).At(tx, tx.Now(), share.Person)
		}
	})
}

func expectMany(t *testing.T, attempts <-chan attempt, count int, payload string) (started []attempt) {
	t.Helper()
	for range count {
		started = append(started, expect(t, attempts, payload))
	}
	return started
}

func TestAFullShareHoldsUpNoOther(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(1, chores)
		f.run(0)
		// Names are any text, and related ones stay apart.
		for _, name := range []string{"api", "api\x00", "api\x1f2", "\xff", ""} {
			f.addTo(store.Share{Name: name, Limit: 2, Person: "ann"}, 50)
			expectMany(t, attempts, 2, "ann")
			f.idle(attempts)
		}
	})
}

func TestOnePersonLeavesAQuarterOfAShareFree(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(1, chores)
		f.run(0)
		f.addTo(store.Share{Name: "model", Limit: 8, Person: "ann"}, 50)
		expectMany(t, attempts, 6, "ann")
		f.idle(attempts)

		f.addTo(store.Share{Name: "model", Limit: 8, Person: "bob"}, 50)
		expectMany(t, attempts, 2, "bob")
		f.idle(attempts)
	})
}

func TestPeopleTakeTurnsInAShare(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(1, chores)
		people := []string{"ann", "bob", "cy"}
		for _, person := range people {
			f.addTo(store.Share{Name: "database", Limit: 1, Person: person}, 4)
		}
		f.run(0)
		for round := range 4 {
			var served []string
			for range people {
				running := receive(t, attempts)
				served = append(served, running.payload)
				running.end(nil)
			}
			assert.ElementsMatch(t, people, served, "round %d", round)
		}
		f.idle(attempts)
	})
}

func TestRoomThatOnePersonLeavesUnusedGoesToAnother(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(1, chores)
		f.addTo(store.Share{Name: "model", Limit: 12, Person: "ann"}, 50)
		for i := range 3 {
			f.addTo(store.Share{Name: "model", Limit: 12, Person: fmt.Sprint(i)}, 1)
		}
		f.run(0)
		var served []string
		for range 12 {
			served = append(served, receive(t, attempts).payload)
		}
		assert.ElementsMatch(t, append(slices.Repeat([]string{"ann"}, 9), "0", "1", "2"), served)
		f.idle(attempts)
	})
}

func TestAJobThatWaitsMakesWayUpToTwiceTheLimit(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		attempts := f.handle(1, chores)
		f.run(0)
		f.addTo(store.Share{Name: "model", Limit: 1, Person: "ann"}, 5)
		first := expect(t, attempts, "ann")
		first.MakeWay()() // a short wait frees nothing
		f.idle(attempts)

		back := first.MakeWay()
		second := expect(t, attempts, "ann")
		second.MakeWay()
		f.addTo(store.Share{Name: "other", Limit: 1, Person: "clock"}, 2)
		expect(t, attempts, "clock").MakeWay()
		expect(t, attempts, "clock") // by now the second has had as long
		f.idle(attempts)

		back()
		second.end(nil)
		receive(t, second.ctx.Done())
		f.idle(attempts)
		first.end(nil)
		expect(t, attempts, "ann")
	})
}

func TestSharedJobsKeepTheirLanesTimesAndGauge(t *testing.T) {
	conform(t, func(t *testing.T, f *fixture) {
		shared := chores.In(store.Share{Name: "model", Limit: 4, Person: "ann"})
		f.write(func(tx *store.Tx) {
			shared.Add(tx, lane("a"), "first")
			extras.Add(tx, lane("a"), "second")
			shared.At(tx, tx.Now().Add(time.Hour), "timer")
		})
		f.clock.Advance(time.Minute)
		require.NoError(t, f.View(t.Context(), func(tx *store.Tx) error {
			assert.InDelta(t, time.Minute, tx.Overdue(string(chores)), float64(patience))
			assert.Zero(t, tx.Overdue("chore"))
			return nil
		}))
		_, err := f.Check(t.Context())
		require.NoError(t, err)

		attempts := f.handle(1, chores, extras)
		f.run(0)
		first := expect(t, attempts, "first")
		f.idle(attempts)
		first.end(nil)
		expect(t, attempts, "second")
		f.clock.Advance(time.Hour)
		expect(t, attempts, "timer")
	})
}
