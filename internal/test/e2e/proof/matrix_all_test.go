//go:build integration

package proof

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestCrashMatrixOfOtherPaths(t *testing.T) { matrices(t, otherPaths) }

func matrices(t *testing.T, courses map[string]course) {
	t.Parallel()
	for name, c := range courses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.matrix(t)
		})
	}
}

var otherPaths = map[string]course{
	"a model":          {setup: setup{model: true}, fewest: map[kind]int{toStore: 8, toModel: 3}, run: decided(pay, "approve", "applied")},
	"allowed":          {fewest: map[kind]int{toStore: 4, toSlack: 2, toSQL: 3}, run: allowed(pay)},
	"idempotent":       {fewest: map[kind]int{toStore: 7, toBank: 3}, run: decided(wired, "approve", "applied")},
	"not idempotent":   {fewest: map[kind]int{toStore: 7, toBank: 3}, run: decided(cheque, "approve", "applied")},
	"allowed and HTTP": {fewest: map[kind]int{toStore: 5, toBank: 3}, run: allowed(cheque)},

	"denied": {fewest: map[kind]int{toStore: 3, toSlack: 2}, run: pending(medium, func(w *world, a *ask) endings {
		w.click(rig.Finance1, w.card(a), "deny")
		return endings{a: "denied"}
	})},
	"refusals": {fewest: map[kind]int{toStore: 3, toSlack: 2}, run: pending(medium, func(w *world, a *ask) endings {
		intruder := &ask{order: order{Amount: small}, action: pay, user: rig.Support2, root: a.root, unheard: true}
		w.ask(intruder)
		w.click(rig.Support1, w.card(a), "approve")
		return endings{a: "pending", intruder: "no request"}
	})},
	"stale": {fewest: map[kind]int{toStore: 4, toSQL: 1}, run: pending(medium, func(w *world, a *ask) endings {
		require.NoError(w.t, w.moveFacts(a.Payee))
		w.typeDecision(rig.Finance1, a.root, subject(w.card(a)), "approve")
		return endings{a: "stale"}
	})},
	"half a quorum": {fewest: map[kind]int{toStore: 2, toSlack: 1}, run: pending(large, func(w *world, a *ask) endings {
		w.click(rig.Lead1, w.card(a), "approve")
		return endings{a: "pending"}
	})},
	"expired, and a late reply": {setup: setup{model: true}, fewest: map[kind]int{toStore: 8, toModel: 3}, run: pending(medium, func(w *world, a *ask) endings {
		w.jump(2 * time.Hour)
		w.jump(4 * time.Hour)
		return endings{a: "expired", w.request(pay, medium, a.root): "pending"}
	})},
	"a grant": {fewest: map[kind]int{toStore: 8, toSQL: 5}, run: pending(medium, func(w *world, a *ask) endings {
		w.click(rig.Finance1, w.card(a), "grant")
		first := w.request(pay, medium, a.root)
		w.wire.trap.spare()
		second := w.request(pay, medium, a.root)
		return endings{a: "applied", first: "applied", second: "applied", w.request(pay, medium, a.root): "pending"}
	})},
	"a pause": {fewest: map[kind]int{toStore: 8, toSQL: 2}, run: pending(medium, func(w *world, a *ask) endings {
		w.tell(rig.Lead1, "", "pause all")
		w.click(rig.Finance1, w.card(a), "approve")
		require.Empty(w.t, w.payments(), "a write got past a pause")
		w.tell(rig.Lead1, "", "resume all")
		return endings{a: "applied"}
	})},
}

// pending is for paths that begin at a card.
func pending(amount int, then func(*world, *ask) endings) func(*world) endings {
	return func(w *world) endings {
		a := w.request(pay, amount, "")
		w.wire.trap.set()
		return then(w, a)
	}
}

func allowed(action string) func(*world) endings {
	return func(w *world) endings {
		w.wire.trap.set()
		a := w.request(action, small, "")
		return endings{a: w.resolve(a, "applied")}
	}
}
