package approvals

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// progressEvery is how often a plan that is running takes note of its steps, and so how often
// its card is redrawn.
const progressEvery = 2 * time.Second

// stepChanged follows each change that is made to one step rather than to its whole plan. It
// reads only that item, so that running a plan costs no more than running its steps.
func (s *Service) stepChanged(tx *store.Tx, step *record) {
	plan, found := requests.Get(tx, step.Place.Plan)
	if !found {
		return
	}
	item := plan.itemOf(tx, step)
	s.advanceItem(tx, item)
	itemEnded := !slices.ContainsFunc(item, isUnfinished)
	if itemEnded {
		plan.Plan.OpenItems = slices.DeleteFunc(plan.Plan.OpenItems, func(n int) bool { return n == step.Place.Item })
	}
	if step.Closing != nil && step.in(phase(Denied), phase(Cancelled)) { // at once, so that its agent has to wait
		s.followSteps(tx, &plan, OnStepsStopped)
	} else if len(plan.Plan.OpenItems) == 0 {
		s.followSteps(tx, &plan, "")
	} else if plan.setPlanTimer(tx, tx.Now().Add(progressEvery)) || itemEnded {
		requests.Put(tx, plan)
	}
}

// itemOf returns the steps of the item that step is in, with step itself among them.
func (r record) itemOf(tx *store.Tx, step *record) []*record {
	ids := r.Items[step.Place.Item-1]
	i := slices.Index(ids, step.ID)
	return slices.Concat(readSteps(tx, ids[:i]), []*record{step}, readSteps(tx, ids[i+1:]))
}

func isUnfinished(step *record) bool { return !step.State.Settled() || step.in(unknown) }

// advanceItem makes the moves that follow from where an item's steps stand. An item begins once
// none of them waits for people, runs them in order, and stops at the first that is not applied.
func (s *Service) advanceItem(tx *store.Tx, item []*record) {
	if item[0].leadsTransaction() {
		s.keepTogether(tx, item)
	}
	rest := filter(item, func(step *record) bool { return step.State != Applied })
	if i := slices.IndexFunc(rest, func(step *record) bool { return !isUnfinished(step) }); i >= 0 {
		why := fmt.Sprintf("Step %d of the same item was not applied.", rest[i].Place.Number)
		for _, step := range rest {
			s.move(tx, step, itemStopped, why)
		}
		return
	}
	needsPeople := slices.ContainsFunc(rest, inPhase(waiting))
	needsTime := slices.ContainsFunc(rest, func(step *record) bool { return step.RunAt.IsZero() })
	for _, step := range rest {
		if (needsPeople || needsTime) && s.move(tx, step, itemWaits, "") {
			s.publish(tx, step, OnProgress)
		}
	}
	if needsPeople || len(rest) == 0 || !rest[0].in(standby) {
		return
	}
	if needsTime {
		schedule(rest, tx.Now())
		for _, step := range rest[1:] {
			requests.Put(tx, *step)
		}
	}
	s.move(tx, rest[0], turnCame, "")
	s.announceWait(tx, rest[0], OnProgress)
}

// keepTogether has the steps of one transaction begin and end as its first step does. A person
// who records the outcome of any of them has recorded that of all.
func (s *Service) keepTogether(tx *store.Tx, item []*record) {
	model := item[0]
	if i := slices.IndexFunc(item, func(step *record) bool { return step.Cause == personSawApplied || step.Cause == personSawFailed }); i >= 0 {
		model = item[i]
	}
	for _, step := range item {
		switch {
		case step == model:
		case model.in(running):
			if s.move(tx, step, writeBegan, "") {
				requests.Put(tx, *step)
			}
		case model.in(unknown):
			s.move(tx, step, model.Cause, model.Reason)
		case step.in(unknown):
			step.Closing = model.Closing
			s.move(tx, step, model.Cause, "")
		case model.State == Applied:
			s.move(tx, step, model.Cause, "")
		case s.move(tx, step, rolledBack, ""):
			requests.Put(tx, *step)
		}
	}
}
