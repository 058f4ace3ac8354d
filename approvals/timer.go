package approvals

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// beginWithin is the least time that an approved request has to begin.
const beginWithin = time.Hour

var timers = store.Queue[timerJob]("approvals.timer")

type timerJob struct {
	Request string `json:"request"`
	// Due is set for a plan. A replica whose clock is behind runs the job before then.
	Due time.Time `json:"due,omitzero"`
}

type requestJob struct {
	Request string `json:"request"`
}

// deadline is when r expires, if it is still in its phase then.
func (r record) deadline() time.Time {
	expires := cmp.Or(r.Shared.Expires, r.Expires)
	switch {
	case !r.in(standby, scheduled, queued, held):
		return expires
	case !r.RunBy.IsZero():
		return r.RunBy
	}
	return later(expires, later(r.approvedAt(), r.RunAt).Add(beginWithin))
}

// nextTimer is zero if nothing more will fall due.
func (r record) nextTimer() time.Time {
	if !r.in(stoppable...) {
		return r.OfferUntil
	}
	due := []time.Time{r.deadline()}
	if r.in(scheduled) {
		due = append(due, r.RunAt)
	}
	if r.in(waiting) {
		if due = append(due, r.RemindAt...); r.Escalation.planned() {
			due = append(due, r.Escalation.At)
		}
		if r.forecastEnds() {
			due = append(due, r.RunBy)
		}
	}
	return slices.MinFunc(due, time.Time.Compare)
}

// forecastEnds reports whether the card of a waiting request names a window that will close.
func (r record) forecastEnds() bool { return r.RunBy.After(r.RunAt) }

// setTimer leaves a plan and its steps to [record.setPlanTimer].
func (r record) setTimer(tx *store.Tx) {
	if due := r.nextTimer(); !due.IsZero() && !r.isPlan() && !r.isStep() {
		timers.At(tx, due, timerJob{Request: r.ID})
	}
}

func (s *Service) runTimer(ctx context.Context, job *store.Job, j timerJob) error {
	r, err := s.load(ctx, j.Request)
	if err != nil || r.nextTimer().IsZero() && len(r.Plan.Timers) == 0 {
		return err
	}
	return s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
		s.timerRang(tx, r, j.Due)
		job.Finish(tx)
	})
}

func (s *Service) timerRang(tx *store.Tx, r *record, due time.Time) {
	r.Plan.Timers = filter(r.Plan.Timers, func(t time.Time) bool { return t.After(later(due, tx.Now())) })
	s.applyTimers(tx, s.cfg.Policy().Directory, r)
	r.setTimer(tx)
}

// applyTimers does what has fallen due. However much that is after downtime, people hear
// only of the latest step.
func (s *Service) applyTimers(tx *store.Tx, dir *identity.Directory, r *record) {
	passed := func(t time.Time) bool { return !t.IsZero() && !tx.Now().Before(t) }
	switch {
	case r.isPlan():
		s.applyPlanTimers(tx, dir, r)
		return
	case passed(r.OfferUntil):
		s.endOffer(tx, r)
	case r.in(stoppable...) && passed(r.deadline()):
		if r.RunBy.IsZero() || !s.move(tx, r, windowMissed, "") {
			s.move(tx, r, timeRanOut, "")
		}
	case r.in(scheduled) && passed(r.RunAt):
		s.move(tx, r, timeCame, "")
		s.auditAndPublish(tx, r, event.Released, OnProgress)
	case r.in(waiting) && r.forecastEnds() && passed(r.RunBy):
		r.scheduleAlone(tx.Now())
		s.publish(tx, r, OnProgress)
	}
	if !r.in(waiting) {
		return
	}
	switch remind := r.dropDueReminders(tx.Now()); {
	case r.Escalation.planned() && passed(r.Escalation.At):
		r.escalate(tx, dir)
		r.Reminders++
		s.auditAndPublish(tx, r, event.Escalated, OnEscalation)
	case remind:
		r.Reminders++
		s.auditAndPublish(tx, r, event.Reminded, OnReminder)
	}
}

func (r *record) dropDueReminders(now time.Time) (dropped bool) {
	had := len(r.RemindAt)
	r.RemindAt = filter(r.RemindAt, now.Before)
	return len(r.RemindAt) < had
}
