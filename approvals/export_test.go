package approvals

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// IndexTail makes two IDs share a tail, which chance would take too long to do.
func IndexTail(tx *store.Tx, id, thread string) { tails.Put(tx, tail{id, thread}) }

// SubmitLate stands in for a paused replica, which a store in one file cannot have.
func SubmitLate(ctx context.Context, s *store.Store, lane store.Lane, request string, state State) error {
	return lateOutcomes.Submit(ctx, s, lane, lateOutcome{request, outcome{State: state}})
}

// GiveUpOnCall stands in for the replica that takes over from a paused one.
func GiveUpOnCall(s *Service, tx *store.Tx, request string) {
	r, _ := requests.Get(tx, request)
	s.conclude(tx, &r, unanswered(""))
}

// ReviewNow does the work of [Service.Review] and its job, with no other job running.
func ReviewNow(ctx context.Context, s *Service) error {
	return errors.Join(s.reviewGrants(ctx), s.review(ctx, new(store.Job), requestJob{}))
}

// RunTimerEarly does what a replica whose clock is behind does with a plan's timer.
func RunTimerEarly(ctx context.Context, s *Service, plan string, due time.Time) error {
	r, err := s.load(ctx, plan)
	return errors.Join(err, s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) { s.timerRang(tx, r, due) }))
}

// DiscardTimers empties the queue of timers, and returns how many it held.
func DiscardTimers(s *store.Store) (int, error) {
	jobs, err := timers.Discard(s)
	return len(jobs), err
}

// ListAsFormat1 takes a live grant off the lists that format 1 did not have.
func ListAsFormat1(tx *store.Tx, request string) {
	r, _ := requests.Get(tx, request)
	r.Listed = filter(r.Listed, func(list string) bool {
		if !strings.HasPrefix(list, revocableBy("")) {
			return true
		}
		listings.Delete(tx, listing{list, r.ID, r.Thread})
		return false
	})
	requests.Put(tx, r)
}
