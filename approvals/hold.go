package approvals

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// holdAllowed is how long a pause holds a request that had no expiry of its own.
const holdAllowed = 24 * time.Hour

var releases = store.Queue[struct{}]("approvals.release")

func (s *Service) unlessPaused(ctx context.Context, action string) error {
	return s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		if isPaused(tx, action) {
			return ErrPaused
		}
		return nil
	})
}

// hold sets aside a request that certainly has not run. The lock orders this with a
// resume, so that none is left behind.
func (s *Service) hold(ctx context.Context, job *store.Job, r record) error {
	return s.cfg.Store.Update(ctx, append(r.locks(), PauseLock), func(tx *store.Tx) error {
		r, _ := requests.Get(tx, r.ID)
		if r.State != Approved || !isPaused(tx, r.Action) {
			return store.RetryIn(time.Millisecond, ErrPaused)
		}
		if r.Expires.IsZero() {
			r.Expires = tx.Now().Add(holdAllowed)
		}
		r.Held, r.Reason = true, "An admin has paused this action. It is checked again and runs when they resume it."
		timers.At(tx, r.Expires, requestJob{r.ID})
		s.note(tx, r, OnHold)
		job.Finish(tx)
		return nil
	})
}

// release lets go, oldest first, of what is no longer paused.
func (s *Service) release(ctx context.Context, _ *store.Job, _ struct{}) error {
	var held []record
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { held = listed(tx, allHeld, "", 0); return nil })
	dir := s.cfg.Policy().Directory
	for _, r := range slices.Backward(held) {
		if err != nil {
			break
		}
		err = s.change(ctx, r, func(tx *store.Tx, r record) {
			if r = s.catchUp(tx, dir, r); r.Held && !isPaused(tx, r.Action) {
				r.Held, r.Reason = false, ""
				authorise(tx, &r)
				s.note(tx, r, OnRelease)
			}
		})
	}
	return err
}
