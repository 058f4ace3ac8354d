package session

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// maxUnattended caps the turns that can follow one another without a person's message.
const maxUnattended = 10

// RequestChanged is the session's part of [approvals.Config.Changed]. It puts an
// outcome or a question into the history and gives the agent a turn to respond.
func (s *Service) RequestChanged(tx *store.Tx, r approvals.Request, event approvals.Event) {
	if r.Step != nil { // the agent gets one outcome, for the plan
		return
	}
	if r.Outside != "" {
		s.outsideChanged(tx, r, event)
		return
	}
	switch event {
	case approvals.OnSettled:
		s.report(tx, r)
	case approvals.OnStepsStopped:
		t, _ := threads.Get(tx, r.Thread)
		t.HeldAt = t.Last
		threads.Put(tx, t)
	case approvals.OnQuestion:
		s.question(tx, r, r.Questions[len(r.Questions)-1])
	}
}

// question makes nobody a requester. Since it is in the history from now on, no later
// turn may propose until a requester has spoken.
func (s *Service) question(tx *store.Tx, r approvals.Request, q approvals.Vote) {
	t, _ := threads.Get(tx, r.Thread)
	s.wake(tx, s.cfg.Settings(), &t)
	t.LastWord = 0
	t.startTurn(tx, s.cfg.Settings(), entry{Kind: Asked, Person: q.Person, Account: q.Account, Text: q.Reason, Arguments: string(r.Arguments), Result: resultOf(r)})
	threads.Put(tx, t)
}

// endedAs reports whether r, or any step of it, is in one of states.
func endedAs(r approvals.Request, states ...approvals.State) bool {
	return slices.Contains(states, r.State) || slices.ContainsFunc(slices.Concat(r.Items...), func(step approvals.Request) bool { return endedAs(step, states...) })
}

func (s *Service) report(tx *store.Tx, r approvals.Request) {
	t, _ := threads.Get(tx, r.Thread)
	outcome := entry{Kind: Settled, Result: resultOf(r), Arguments: fmt.Sprintf("%.500s", r.Arguments), Title: fmt.Sprintf("%.200s", r.Card.Title)}
	// Under the changed action, the same proposal might need nobody's approval. One that was
	// set aside might crash the server again.
	if r.ActionChanged || r.SetAside || endedAs(r, approvals.Denied, approvals.LeftOut, approvals.Expired, approvals.Cancelled, approvals.Undeliverable) {
		t.HeldAt = t.Last
	}
	if outcome.Result.Comment != "" {
		t.LastWord = 0 // like a question, it is from someone who could approve what it asks for
	}
	s.wake(tx, s.cfg.Settings(), &t)
	switch {
	case t.Awaited == r.ID:
		t.Awaited = ""
		t.record(tx, t.AwaitedBy, outcome)
	case t.Unattended < maxUnattended:
		t.Unattended++
		t.startTurn(tx, s.cfg.Settings(), outcome)
	default:
		if t.Unattended++; t.Unattended == maxUnattended+1 {
			s.cfg.Door.Notify(tx, t.place(), fmt.Sprintf("The agent has had %d turns with no message from a person, and now waits for one. Cards are still updated.", maxUnattended))
		}
		t.record(tx, t.Last+1, outcome)
	}
	threads.Put(tx, t)
}
