package approvals

import (
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// A plan's timers serve all its steps. A timer cannot be called off, so the plan lists those
// that it has set, and sets another only if that is due before all of them.

func (r record) nextPlanTimer() (due time.Time) {
	for _, step := range r.steps {
		due = earlier(due, step.nextTimer())
	}
	if r.in(waiting) && len(r.RemindAt) > 0 {
		due = earlier(due, r.RemindAt[0])
	}
	return due
}

// setPlanTimer reports whether it set one. The caller then stores r.
func (r *record) setPlanTimer(tx *store.Tx, due time.Time) (set bool) {
	if due.IsZero() || slices.ContainsFunc(r.Plan.Timers, func(t time.Time) bool { return !t.After(due) }) {
		return false
	}
	r.Plan.Timers = append(slices.Clip(r.Plan.Timers), due)
	timers.At(tx, due, timerJob{r.ID, due})
	return true
}

// applyPlanTimers is [Service.applyTimers] for a plan. Its steps expire and escalate, and
// people are reminded of the plan.
func (s *Service) applyPlanTimers(tx *store.Tx, dir *identity.Directory, r *record) {
	remind, reminded := r.dropDueReminders(tx.Now()), r.Reminders
	s.eachStep(tx, r, func(step *record) { s.applyTimers(tx, dir, step) })
	if remind && r.in(waiting) && r.Reminders == reminded { // an escalation stands in for a reminder
		r.Reminders++
		s.auditAndPublish(tx, r, event.Reminded, OnReminder)
	}
}
