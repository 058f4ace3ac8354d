package approvals

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

var timers = store.Queue[requestJob]("approvals.timer")

type requestJob struct {
	Request string `json:"request"`
}

// An Escalation opens a request to more roles if it waits too long.
type Escalation struct {
	At   time.Time `json:"at"`
	To   []string  `json:"to"`
	Done bool      `json:"done,omitzero"`
}

func (e Escalation) waiting() bool { return len(e.To) > 0 && !e.Done }

// await puts r to people, on the terms of the rule that matched.
func (r *record) await(tx *store.Tx, v verdict) {
	r.State, r.Expires = Pending, tx.Now().Add(v.Expires)
	r.NeedsReason, r.NeedsSignIn, r.Reach, r.Grant = v.NeedsReason, v.SignIn > 0, v.Reach, v.offer()
	if v.Grant != nil && r.Grant == nil {
		why := fmt.Sprintf("None is on offer, because its resource is over %d bytes.", maxResource)
		r.Card.Fields = append(slices.Clone(r.Card.Fields), Field{Label: "Grant", Spans: []Span{{why, FromOperator}}})
	}
	for _, after := range v.Remind {
		r.RemindAt = append(r.RemindAt, tx.Now().Add(after))
	}
}

// setTimer arms the request's one timer for whatever comes next.
func (r record) setTimer(tx *store.Tx) {
	due := append([]time.Time{r.Expires}, r.RemindAt...)
	if r.Escalation.waiting() {
		due = append(due, r.Escalation.At)
	}
	timers.At(tx, slices.MinFunc(due, time.Time.Compare), requestJob{r.ID})
}

func (s *Service) tick(ctx context.Context, job *store.Job, j requestJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || r.State != Pending && !r.idle() {
		return err
	}
	dir := s.cfg.Policy().Directory
	return s.change(ctx, r, func(tx *store.Tx, r record) {
		if r = s.catchUp(tx, dir, r); r.State == Pending {
			r.setTimer(tx)
		}
		job.Finish(tx)
	})
}

// catchUp does what has fallen due, and returns r as it then is. However much that is
// after downtime, people hear only of the latest step.
func (s *Service) catchUp(tx *store.Tx, dir *identity.Directory, r record) record {
	passed := func(t time.Time) bool { return !tx.Now().Before(t) }
	remind := slices.ContainsFunc(r.RemindAt, passed)
	r.RemindAt = slices.DeleteFunc(r.RemindAt, passed)
	switch {
	case r.Held && passed(r.Expires):
		s.settle(tx, r, Expired, "It stayed paused for too long.")
	case r.redeemable() && passed(r.Expires):
		s.settle(tx, r, Expired, "It was approved, but the outside agent did not redeem the approval in time.")
	case r.State != Pending:
		return r
	case passed(r.Expires):
		s.settle(tx, r, Expired, "It was not decided in time.")
	case r.Escalation.waiting() && passed(r.Escalation.At):
		r.escalate(tx, dir)
		r.Reminders++
		s.note(tx, r, OnEscalation)
	case remind:
		r.Reminders++
		s.note(tx, r, OnReminder)
	default:
		return r
	}
	r, _ = requests.Get(tx, r.ID)
	return r
}

// escalate reports whether enough people could now approve.
func (r *record) escalate(tx *store.Tx, dir *identity.Directory) bool {
	r.Needs, r.Escalation.At, r.Escalation.Done = widen(r.Needs, r.Escalation.To), tx.Now(), true
	return r.seek(tx, dir)
}

func (e Escalation) applyTo(needs []Need) []Need {
	if !e.Done {
		return needs
	}
	return widen(needs, e.To)
}
