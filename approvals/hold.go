package approvals

import (
	"context"
	"errors"
	"slices"

	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

var (
	releases = store.Queue[struct{}]("approvals.release")

	errHeldBack  = errors.New("the request is held back")
	errNoIsAhead = errors.New("a no that was acknowledged is still to be decided")
)

// StopLane is where a door puts a no that it has acknowledged but could not pass on yet. No
// write begins while a job is in it, so its jobs must fail only if the store does.
func StopLane() store.Lane { return store.Lane{Lock: "stops", Name: "stops"} }

// holdCause returns what keeps r from beginning, or "".
func (r record) holdCause(tx *store.Tx) cause {
	switch {
	case isPaused(tx, r.Action), r.leadsTransaction() && slices.ContainsFunc(r.Place.Actions, func(action string) bool { return isPaused(tx, action) }):
		return actionPaused
	case hasKeptNo(tx, r.heldByNo()), r.Under != "" && hasKeptNo(tx, r.Under), r.isStep() && hasKeptNo(tx, r.Place.Plan):
		return noIsKept
	}
	return ""
}

// mayBegin returns errHeldBack, errNoIsAhead or nil.
func (r record) mayBegin(tx *store.Tx) error {
	switch {
	case r.holdCause(tx) != "":
		return errHeldBack
	case !StopLane().Idle(tx):
		return errNoIsAhead
	}
	return nil
}

// hold sets a queued request aside. PauseLock orders this with the end of its cause, so
// that none is left behind.
func (s *Service) hold(ctx context.Context, job *store.Job, r *record) error {
	return s.update(ctx, r, func(tx *store.Tx, r *record) error {
		if !s.move(tx, r, r.holdCause(tx), "") {
			return errTryAgain
		}
		s.auditAndPublish(tx, r, event.Held, OnHold)
		job.Finish(tx)
		return nil
	}, PauseLock)
}

// releaseHeld has every held request looked at again. tx must hold [PauseLock].
func releaseHeld(tx *store.Tx) {
	releases.Add(tx, store.Lane{Lock: PauseLock, Name: "release"}, struct{}{})
}

// release lets go, oldest first, of what has no more cause to be held.
func (s *Service) release(ctx context.Context, _ *store.Job, _ struct{}) error {
	var all []record
	if err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { all = listed(tx, allHeld, "", 0); return nil }); err != nil {
		return err
	}
	for _, r := range slices.Backward(all) {
		err := s.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
			if s.applyTimers(tx, s.cfg.Policy().Directory, r); r.holdCause(tx) == "" && s.move(tx, r, holdEnded, "") {
				s.auditAndPublish(tx, r, event.Released, OnRelease)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
