//go:build integration

package proof

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

func TestCrashMatrixOfPlans(t *testing.T) { matrices(t, planPaths) }

// Slack's calls are left to the other paths, since a plan's card is posted and redrawn as any is.
var planPaths = map[string]course{
	"proposed, and an item left out": {fewest: map[kind]int{toStore: 5}, only: true, run: itemLeftOut},
	"a transaction":                  {fewest: map[kind]int{toStore: 4, toSQL: 4}, only: true, run: transaction},
	"a transaction that is refused":  {fewest: map[kind]int{toSQL: 3}, only: true, run: transactionRolledBack},
	"SQL and HTTP":                   {fewest: map[kind]int{toStore: 6, toSQL: 3, toBank: 2}, only: true, run: mixedItem},
	"waiting":                        {fewest: map[kind]int{toStore: 5}, only: true, run: waitingPlan},
	"suggested and accepted":         {fewest: map[kind]int{toStore: 6}, only: true, run: suggestionAccepted},
	"undone":                         {setup: setup{edits: undoable}, fewest: map[kind]int{toStore: 3}, only: true, run: undone},
}

// requestPlan is [world.request] for a plan. items makes new steps each time.
func (w *world) requestPlan(notBefore time.Time, items func() [][]*ask) *ask {
	for root := ""; ; {
		plan := newPlan(items()...)
		plan.user, plan.root, plan.notBefore = rig.Support1, root, notBefore
		if w.ask(plan); root != "" || len(w.cardsOf(plan)) > 0 {
			return plan
		}
		root = plan.root
	}
}

// ending gives the states of a plan and then of each step.
func ending(plan *ask, states string) endings {
	want := endings{}
	for i, a := range append([]*ask{plan}, plan.steps()...) {
		want[a] = strings.Fields(states)[i]
	}
	return want
}

func itemLeftOut(w *world) endings {
	w.wire.trap.set()
	plan := w.requestPlan(time.Time{}, func() [][]*ask {
		return [][]*ask{{step(pay, medium), step(pay, small)}, {step(pay, medium), step(wired, small)}, {step(pay, small), step(wired, medium)}}
	})
	w.typeDecision(rig.Finance1, plan.root, subject(w.card(plan)), "leave_out", "2")
	w.wire.trap.spare()
	w.click(rig.Finance1, w.card(plan), "approve")
	return ending(plan, "partial applied applied left_out left_out applied applied")
}

func transaction(w *world) endings {
	plan := w.requestPlan(time.Time{}, func() [][]*ask { return [][]*ask{{step(pay, medium), step(pay, small)}} })
	w.wire.trap.set()
	w.click(rig.Finance1, w.card(plan), "approve")
	return ending(plan, "applied applied applied")
}

// transactionRolledBack has the books turn down the second step, once the first is written.
func transactionRolledBack(w *world) endings {
	plan := w.requestPlan(time.Time{}, func() [][]*ask { return [][]*ask{{step(pay, medium), step(pay, medium)}} })
	w.Exec("CREATE UNIQUE INDEX one_each ON payments (payee)")
	w.wire.trap.set()
	w.click(rig.Finance1, w.card(plan), "approve")
	return ending(plan, "failed skipped failed")
}

// mixedItem has a call that cannot be repeated hold back a write, if its outcome is unknown.
func mixedItem(w *world) endings {
	plan := w.requestPlan(time.Time{}, func() [][]*ask { return [][]*ask{{step(cheque, medium), step(pay, small)}} })
	w.wire.trap.set()
	w.click(rig.Finance1, w.card(plan), "approve")
	if w.resolve(plan.items[0][0], "applied") == "failed" {
		return ending(plan, "failed failed skipped")
	}
	return ending(plan, "applied applied applied")
}

func waitingPlan(w *world) endings {
	plan := w.requestPlan(w.Clock.Now().Add(time.Hour), func() [][]*ask { return [][]*ask{{step(pay, medium)}} })
	w.wire.trap.set()
	w.click(rig.Finance1, w.card(plan), "approve")
	require.Empty(w.t, w.payments(), "a plan ran before its time")
	w.jump(time.Hour)
	return ending(plan, "applied applied")
}

func suggestionAccepted(w *world) endings {
	a := w.request(pay, large, "")
	id, next := subject(w.card(a)), w.followUp(a, pay, medium)
	w.wire.trap.set()
	w.typeDecision(rig.Finance1, a.root, id, "suggest", next.changes())
	w.proposeAs(a.user, id, "accept", next)
	return endings{a: "denied", next: "applied"}
}

var undoable = []string{"    run:\n      sql:", `    undo: {action: wire, within: 1h, args: {ref: "'REF-0000002'", payee: args.payee, amount: args.amount}}
    run:
      sql:`}

func undone(w *world) endings {
	a := w.request(pay, medium, "")
	w.click(rig.Finance1, w.card(a), "approve")
	id, next := subject(w.card(a)), w.followUp(a, wired, medium)
	w.wire.trap.set()
	w.proposeAs(rig.Finance1, id, "undo", next)
	w.click(rig.Finance2, w.card(next), "approve")
	return endings{a: "applied", next: "applied"}
}

// proposeAs says it twice. That makes good facts that could not be read, and must not propose twice.
func (w *world) proposeAs(user, request, choice string, next *ask) {
	w.typeDecision(user, next.root, request, choice)
	w.wire.trap.spare()
	w.typeDecision(user, next.root, request, choice)
}
