package session

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// requesters returns those who cannot approve what this turn proposes.
func (t *Turn) requesters(tx *store.Tx, settings *Settings, th *thread) []identity.Person {
	if !settings.OnlyAskers {
		return th.Requesters
	}
	names, sure := requesterNames(history(tx, th.ID, t.input.Turn))
	if !sure {
		return th.Requesters
	}
	return slices.DeleteFunc(slices.Clone(th.Requesters), func(p identity.Person) bool { return !slices.Contains(names, p.Name) })
}

// asker returns the one whose message led to this turn. An outcome leads back to whoever asked
// for its request.
func (t *Turn) asker(tx *store.Tx) identity.Person {
	if t.input.Kind == Said {
		return identity.Person{Name: t.input.Person, Accounts: []identity.Account{t.input.Account}}
	}
	r, _ := approvals.GetWithoutSteps(tx, t.input.Result.Request)
	return r.Asker
}

// requesterNames returns those whose messages led to the last turn of view: its sender, and the
// senders of any unanswered messages just before. An outcome leads back to the turn that
// proposed it, and counts all who spoke since. If the trail leaves view, it is not sure.
func requesterNames(view []Entry) (names []string, sure bool) {
	var (
		sought  string // the request whose proposal has not been met yet
		led     = true // the turn being read led to the last one
		arrived bool   // the trail has reached a message
	)
	for i, e := range slices.Backward(view) {
		opens := i == 0 || view[i-1].Turn != e.Turn
		switch {
		case arrived && (e.Kind == Replied || e.Kind == Called):
			return names, true
		case e.Kind == Called && sought != "" && e.Result.Request == sought:
			sought, led = "", true
		case e.Kind == Said:
			names, arrived = append(names, e.Person), arrived || led
		case opens && led && !arrived:
			sought, led = e.Result.Request, false
		}
	}
	return names, arrived && view[0].Turn == 1
}

// besides names those who have directed the agent and are not among these.
func (t *thread) besides(these []identity.Person) (names []string) {
	for _, p := range t.Requesters {
		if !slices.ContainsFunc(these, p.Is) {
			names = append(names, p.Name)
		}
	}
	return names
}
