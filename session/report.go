package session

import (
	"fmt"
	"maps"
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
	r = forAgent(r)
	if r.Outside != "" {
		s.outsideChanged(tx, r, event)
		return
	}
	switch event {
	case approvals.OnSettled:
		s.report(tx, r)
	case approvals.OnQuestion:
		s.question(tx, r, r.Questions[len(r.Questions)-1])
	default:
		holdForSteps(tx, r, event)
	}
}

// holdsAgent reports whether r ended in a way that the agent must not answer with a proposal.
// Under a changed action, the same proposal might need nobody's approval. One that was set
// aside might crash the server again.
func holdsAgent(r approvals.Request) bool {
	states := []approvals.State{approvals.Denied, approvals.LeftOut, approvals.Expired, approvals.Cancelled, approvals.Undeliverable}
	if r.ActionChanged || r.SetAside || slices.Contains(states, r.State) {
		return true
	}
	return stoppedSteps(r) > 0
}

func stoppedSteps(plan approvals.Request) (count int) {
	for _, step := range slices.Concat(plan.Items...) {
		if holdsAgent(step) {
			count++
		}
	}
	return count
}

// holdForSteps does not wait for the rest of a plan, which may take days.
func holdForSteps(tx *store.Tx, plan approvals.Request, event approvals.Event) {
	stopped := stoppedSteps(plan)
	if plan.State.Settled() || stopped == 0 && event != approvals.OnStepsStopped {
		return
	}
	t, _ := threads.Get(tx, plan.Thread)
	if stopped > t.StoppedSteps[plan.ID] || event == approvals.OnStepsStopped {
		counts := map[string]int{}
		maps.Copy(counts, t.StoppedSteps)
		counts[plan.ID], t.StoppedSteps, t.HeldAt = stopped, counts, t.Last
		threads.Put(tx, t)
	}
}

// question makes nobody a requester. Since it is in the history from now on, no later
// turn may propose until a requester has spoken.
func (s *Service) question(tx *store.Tx, r approvals.Request, q approvals.Vote) {
	t, _ := threads.Get(tx, r.Thread)
	s.wake(tx, s.cfg.Settings(), &t)
	t.LastWord = 0
	about := resultOf(r)
	about.Steps = stepResults(r) // the asker knows them by number, and some may have been left out
	t.startTurn(tx, s.cfg.Settings(), entry{Kind: Asked, Person: q.Person, Account: q.Account, Text: q.Reason, Arguments: fmt.Sprintf("%.65536s", r.Arguments), Result: about})
	threads.Put(tx, t)
}

func (s *Service) report(tx *store.Tx, r approvals.Request) {
	t, _ := threads.Get(tx, r.Thread)
	outcome := entry{Kind: Settled, Result: resultOf(r), Arguments: fmt.Sprintf("%.500s", r.Arguments), Title: fmt.Sprintf("%.200s", r.Card.Title)}
	// Whoever pressed Undo or Accept has not asked the agent for anything, least of all to do it again.
	if holdsAgent(r) || r.Prompt != nil {
		t.HeldAt = t.Last
	}
	delete(t.StoppedSteps, r.ID)
	if outcome.Result.hasComment() {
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
