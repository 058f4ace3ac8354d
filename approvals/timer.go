package approvals

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// beginWithin is the least time that an approved request has to begin.
const beginWithin = time.Hour

var timers = store.Queue[requestJob]("approvals.timer")

type requestJob struct {
	Request string `json:"request"`
}

// deadline is when r expires, if it is still in its phase then.
func (r record) deadline() time.Time {
	if earliest := r.approvedAt().Add(beginWithin); r.in(queued, held) && earliest.After(r.Expires) {
		return earliest
	}
	return r.Expires
}

func (r record) nextTimer() time.Time {
	due := []time.Time{r.deadline()}
	if r.in(waiting) {
		if due = append(due, r.RemindAt...); r.Escalation.planned() {
			due = append(due, r.Escalation.At)
		}
	}
	return slices.MinFunc(due, time.Time.Compare)
}

func (r record) setTimer(tx *store.Tx) { timers.At(tx, r.nextTimer(), requestJob{r.ID}) }

func (s *Service) runTimer(ctx context.Context, job *store.Job, j requestJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || !r.in(stoppable...) {
		return err
	}
	return s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		if s.applyTimers(tx, s.cfg.Policy().Directory, r); r.in(stoppable...) {
			r.setTimer(tx)
		}
		job.Finish(tx)
	})
}

// applyTimers does what has fallen due. However much that is after downtime, people hear
// only of the latest step.
func (s *Service) applyTimers(tx *store.Tx, dir *identity.Directory, r *record) {
	passed := func(t time.Time) bool { return !tx.Now().Before(t) }
	if r.in(stoppable...) && passed(r.deadline()) {
		s.move(tx, r, timeRanOut, "")
	}
	if !r.in(waiting) {
		return
	}
	remind := slices.ContainsFunc(r.RemindAt, passed)
	r.RemindAt = slices.DeleteFunc(r.RemindAt, passed)
	switch {
	case r.Escalation.planned() && passed(r.Escalation.At):
		r.escalate(tx, dir)
		r.Reminders++
		s.auditAndPublish(tx, r, event.Escalated, OnEscalation)
	case remind:
		r.Reminders++
		s.auditAndPublish(tx, r, event.Reminded, OnReminder)
	}
}
