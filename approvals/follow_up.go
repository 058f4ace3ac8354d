package approvals

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A settled request may offer a follow-up: to accept a suggested change, or to undo it. Either
// way a person proposes a new request, which goes through policy like any other.

// A Prompt says that a person proposed a request, and not an agent.
type Prompt struct {
	// Choice is [Accept] or [Undo], and Request is the one that it was made on.
	Choice  Choice `json:"choice"`
	Request string `json:"request"`
	Person  string `json:"person"`
}

// offer returns the follow-up that r has on offer, or "". Its time may be up.
func (r record) offer() Choice {
	switch {
	case r.OfferUntil.IsZero(), !r.State.Settled(), r.FollowUp != "" && !r.isPlan():
		return ""
	case r.Suggestion != nil:
		return Accept
	}
	return Undo
}

func (s *Service) endOffer(tx *store.Tx, r *record) {
	offer := r.offer()
	if r.OfferUntil = (time.Time{}); offer != "" {
		s.publish(tx, r, OnFollowUp)
	} else {
		requests.Put(tx, *r)
	}
	if offer == Accept && r.UndoOf != "" {
		s.undoEnded(tx, *r)
	}
}

// prepareFollowUp reads no fact for a decision that could not count.
func (s *Service) prepareFollowUp(ctx context.Context, d *Decision) (locks []store.Lock, err error) {
	var r record
	var counts bool
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		r, _ = find(tx, d.Request)
		r, counts = r.withSteps(tx), s.Check(tx, *d).Refusal == ""
		return nil
	})
	switch {
	case err != nil || !counts:
		return nil, err
	case d.Choice == Accept:
		d.followUp, err = s.PrepareFrom(ctx, r.origin(), r.Action, r.Suggestion.Arguments)
	default:
		d.followUp, err = s.prepareUndo(ctx, r)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil { // or a door's deadline would read as facts that cannot be read
		return nil, err
	}
	d.followUp.basis = r.Revision
	return d.followUp.Locks(r.Thread), nil
}

// origin is where a follow-up to r is proposed.
func (r record) origin() Origin {
	return Origin{Thread: r.Thread, Session: r.Session, Channel: r.Channel, Outside: r.Outside, Token: r.Token, Requesters: slices.Clone(r.Requesters), Asker: r.Asker}
}

// followUpOrigin has caller as a requester, beside those of r. They chose the values that the
// new ones come from, so they may not approve these either.
func (s *Service) followUpOrigin(tx *store.Tx, r record, caller identity.Caller, choice Choice) Origin {
	person := identity.Person{Name: caller.Person.Name, Accounts: []identity.Account{caller.Account}}
	origin := r.origin()
	origin.prompt, origin.undoOf = &Prompt{choice, r.ID, person.Name}, r.UndoOf
	if choice == Undo {
		origin.Asker = person
	}
	if !r.requestedBy(person) {
		origin.Requesters = slices.Insert(origin.Requesters, 0, person)
	} else if s.cfg.LacksStanding != nil {
		origin.Barred = s.cfg.LacksStanding(tx, r.Thread, caller)
	}
	return origin
}

// followUpRefusal returns why the follow-up that d asks for would be refused, or "".
func (s *Service) followUpRefusal(tx *store.Tx, r record, caller identity.Caller, d Decision) string {
	if !d.Choice.Proposes() {
		return ""
	}
	if d.followUp == nil || d.followUp.basis != r.Revision {
		return "The request changed just now. Try again."
	}
	if labels := d.followUp.labels; !s.Reads(tx, caller.Account, labels) { // even a refusal could tell of its facts
		return "It would be only for the readers of " + strings.Join(labels, " and ") + ", and you are not one."
	}
	origin := s.followUpOrigin(tx, r, caller, d.Choice)
	if _, verdict := d.followUp.assess(tx, origin); !verdict.accepts() {
		return s.Submit(tx, d.followUp, origin).Reason // which audits it
	}
	return ""
}

// proposeFollowUp returns what to tell the person.
func (s *Service) proposeFollowUp(tx *store.Tx, policy *Policy, r *record, caller identity.Caller, d Decision) string {
	next := s.submit(tx, d.followUp, s.followUpOrigin(tx, *r, caller, d.Choice))
	if d.Choice == Accept {
		s.carryApproval(tx, policy, *r, &next)
	}
	for _, undo := range next.steps {
		step := r.steps[slices.IndexFunc(r.steps, func(step *record) bool { return step.ID == undo.Prompt.Request })]
		step.FollowUp = undo.ID
		s.publish(tx, step, OnFollowUp)
	}
	if r.FollowUp = next.ID; r.isPlan() {
		s.followSteps(tx, r, OnFollowUp)
	} else {
		s.publish(tx, r, OnFollowUp)
	}
	return "You have proposed request " + next.ID + ". It needs " + next.approvalNeeded() + "."
}

func (r record) approvalNeeded() string {
	switch {
	case !r.in(waiting):
		return "no further approval"
	case r.isPlan(): // one person may meet the needs of several steps, so a list would overstate them
		return "the approvals that its card names"
	}
	return describeNeeds(r.Needs)
}
