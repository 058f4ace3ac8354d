package session

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// outsideChanged stands in for the turn that an outcome would start.
func (s *Service) outsideChanged(tx *store.Tx, r approvals.Request, event approvals.Event) {
	if event == approvals.OnProposal && r.Prompt != nil {
		t, _ := threads.Get(tx, r.Thread)
		outsideRequests.Put(tx, t.errand(r.ID))
	}
	stopped := slices.DeleteFunc(slices.Concat(r.Items...), func(step approvals.Request) bool { return whyHold(step) == "" })
	if event != approvals.OnVote && event != approvals.OnSettled && len(stopped) == 0 {
		return
	}
	t, _ := threads.Get(tx, r.Thread)
	if event == approvals.OnVote {
		t.Unattended, t.Outside.Announced = 0, t.Outside.Announced && t.Outside.Waits != ""
	}
	t.holdForSteps(tx, r.ID, stopped)
	if event == approvals.OnSettled {
		t.holdFor(tx, r)
		t.record(tx, t.Last+1, entry{Kind: Settled, Result: resultOf(r)})
	}
	threads.Put(tx, t)
}

// whyHold returns why r's end makes its outsider wait for a person, or "".
func whyHold(r approvals.Request) string {
	switch {
	case r.State == approvals.Denied:
		return "A request was denied."
	case r.State == approvals.LeftOut:
		return "Part of a plan was left out."
	case r.State == approvals.Partial:
		return "A plan was only partly applied."
	case r.State == approvals.Cancelled && r.Closing != nil:
		return "Its owner cancelled a request."
	case r.State == approvals.Expired:
		return "A request expired."
	case r.ActionChanged:
		return "An admin changed the action of an open request."
	case r.SetAside:
		return "A request was set aside, because the server kept crashing while it ran."
	}
	return ""
}

func (t *thread) holdFor(tx *store.Tx, r approvals.Request) {
	if why := whyHold(r); why != "" {
		// A no to what a person proposed is no objection to the agent.
		t.hold(tx, why, r.Prompt == nil && (r.State == approvals.Denied || r.State == approvals.LeftOut))
	}
}

// holdForSteps does not wait for the end of the plan, which may be days away. Each step counts
// once, so that the plan's progress does not undo a person's continue.
func (t *thread) holdForSteps(tx *store.Tx, plan string, stopped []approvals.Request) {
	if len(stopped) == 0 {
		return
	}
	e, _ := outsideRequests.Get(tx, t.errand(plan).Key())
	for _, step := range stopped {
		if !slices.Contains(e.Stopped, step.Step.Number) {
			t.holdFor(tx, step)
			e.Stopped = append(e.Stopped, step.Step.Number)
		}
	}
	if e.Request != "" {
		outsideRequests.Put(tx, e)
	}
}
