package approvals

import (
	"context"
	"fmt"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// sendResult is called as r is settled. However r came to be applied, only a parcel in hand
// counts as being sent.
func (s *Service) sendResult(tx *store.Tx, r *record) {
	parcel, d := r.parcel, &r.ResultDelivery
	r.parcel = nil
	switch {
	case d.To == "", r.State != Applied && parcel == nil:
		return
	case r.State != Applied: // the parcel has its error
	case parcel != nil:
		d.State = ResultSending
	default:
		if d.State = ResultNotSent; d.Note == "" {
			d.Note = "The action was carried out, but its answer was lost."
		}
		r.auditDelivery(tx)
	}
	if s.cfg.SendResult != nil { // a restore has none
		s.cfg.SendResult(tx, r.view(), parcel)
	}
}

// CheckRecipient comes before each attempt to deliver a request's parcel. It returns
// the account to write to, which is empty for the thread, or else why the parcel must be dropped.
// After an error it is worth asking again.
func (s *Service) CheckRecipient(ctx context.Context, id string) (to identity.Account, refusal string, err error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return "", "", err
	}
	if r.ResultDelivery.To == ToThread {
		if refusal, err = s.checkReaders(ctx, Origin{Channel: r.Channel}, r.Read.Labels); err != nil {
			return "", "", err
		}
		return "", refusal, nil
	}
	dir, person := s.cfg.Policy().Directory, r.ResultDelivery.Person
	roles := append([]string{}, dir.ReaderRoles(r.Read.Labels)...) // nil would mean any role
	if err := s.confirm(ctx, r.ResultAccount, roles); err != nil {
		return "", "", fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	}
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		switch caller := dir.Identify(tx, r.ResultAccount); {
		case !caller.Known() || caller.Person.Name != person:
			refusal = "The account of " + person + " is no longer active in the directory."
		case r.readableBy(tx, dir, caller):
			to = r.ResultAccount
		case dir.Unread(tx, dir.GroupsOf(roles)):
			return ErrUnconfirmed
		default:
			refusal = "It is labelled, and " + person + " is no longer a reader."
		}
		return nil
	})
	return to, refusal, err
}

// EndDelivery records what became of a request's parcel, and returns the request. tx must hold
// its [ThreadLock]. The note must not quote the result.
func (s *Service) EndDelivery(tx *store.Tx, id string, state DeliveryState, note string) Request {
	r, _ := requests.Get(tx, id)
	if r.ResultDelivery.State != ResultSending { // the parcel had an error in it
		return r.view()
	}
	r.ResultDelivery.State, r.ResultDelivery.Note = state, note
	r.auditDelivery(tx)
	if s.publish(tx, &r, OnResult); r.isStep() {
		var news Event // a plan that goes on finds its own
		plan, _ := requests.Get(tx, r.Place.Plan)
		if plan.State.Settled() {
			news = OnResult
		}
		s.followSteps(tx, &plan, news)
	}
	return r.view()
}

func (r record) auditDelivery(tx *store.Tx) {
	entry := r.entry(event.ResultNotSent)
	if r.ResultDelivery.State == ResultSent {
		entry.Event = event.ResultSent
	}
	entry.Person, entry.Account, entry.Reason = r.ResultDelivery.Person, r.ResultAccount, r.ResultDelivery.Note
	audit(tx, entry)
}
