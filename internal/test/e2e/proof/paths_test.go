package proof

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// A course is what people do on one path. Its points count from trap.set on.
type course struct {
	setup
	// fewest is how many points of each kind there must be, if discovery works at all.
	fewest map[kind]int
	// sites must each be among the points.
	sites []string
	run   func(*world) endings
	// only limits the faults to those kinds, where another course covers the rest.
	only bool
}

// endings are the states that asks must end in, whatever the fault.
type endings map[*ask]string

var mainPath = course{fewest: map[kind]int{toStore: 6, toSlack: 3, toSQL: 3}, run: decided(pay, "approve", "applied")}

func decided(action, choice, ending string) func(*world) endings {
	return func(w *world) endings {
		w.wire.trap.set()
		a := w.request(action, medium, "")
		w.click(rig.Finance1, w.card(a), choice)
		return endings{a: w.resolve(a, ending)}
	}
}

const unreadFacts = "could not be read just now"

// request asks, and asks again if the agent says that the facts could not be read.
func (w *world) request(action string, amount int, root string) *ask {
	a := &ask{order: order{Amount: amount}, action: action, user: rig.Support1, root: root}
	before := len(w.shown(a, rig.Agent, unreadFacts))
	if w.ask(a); len(w.shown(a, rig.Agent, unreadFacts)) > before {
		a = &ask{order: a.order, action: action, user: a.user, root: a.root}
		w.ask(a)
	}
	return a
}

// resolve has an admin look in the bank and record what became of a call that cannot be
// repeated, if the server does not know. It returns the state that a must then be in.
func (w *world) resolve(a *ask, otherwise string) string {
	cards := w.shown(a, rig.Card, a.Ref, wording["unknown"].server)
	if a.action != cheque || len(cards) == 0 {
		return otherwise
	}
	passed, sprung := w.wire.trap.result()
	require.True(w.t, sprung, "G10: an unknown outcome without a fault, after %v", passed)
	choice, state := w.finding(a)
	w.click(rig.Lead1, cards[len(cards)-1], choice) // that of a step comes after its plan's
	return state
}

// finding is what someone who looks in the bank would record.
func (w *world) finding(a *ask) (choice, state string) {
	if slices.ContainsFunc(w.bank.paid(), func(p payment) bool { return p.Ref == a.Ref }) {
		return "was_applied", "applied"
	}
	return "was_not_applied", "failed"
}
