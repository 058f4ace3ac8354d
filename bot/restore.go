package bot

import (
	"context"
	"errors"

	"github.com/countersign-dev/countersign/store"
)

// Restore makes the Slack door of a restored backup safe to serve: what was waiting to
// come in or go out has done so since. Cards are still redrawn. At the next start, all
// who hold one of the admins roles are sent alert.
func Restore(ctx context.Context, s *store.Store, admins []string, alert string) error {
	err := errors.Join(discard(s, deferred), discard(s, catchUps), discard(s, speechJobs), discard(s, noticeJobs), discard(s, privateNoticeJobs),
		discard(s, reminderJobs), discard(s, answerJobs), discard(s, modalJobs), discard(s, alertJobs), discard(s, lateEditJobs), discard(s, sweepJobs), discard(s, retrySteps),
		plannedSteps.Purge(ctx, s, func(plannedStep) bool { return true }))
	if err != nil {
		return err
	}
	// The next start is then a first meeting, before which no catching up ever reads.
	err = s.Update(ctx, []store.Lock{catchUpState{}.Lock()}, func(tx *store.Tx) error { catchUpStates.Delete(tx, catchUpState{}); return nil })
	if err != nil {
		return err
	}
	return alertJobs.Submit(ctx, s, alertLane, alertJob{s.NewID(), admins, alert})
}

func discard[T any](s *store.Store, q store.Queue[T]) error {
	_, err := q.Discard(s)
	return err
}

// sentBeforeRestore reports whether a message may have been handled by the store that was
// lost, whose receipt for it went too. Slack's retries bring such messages.
func sentBeforeRestore(tx *store.Tx, ts string) bool {
	restored := store.Restored(tx)
	if restored.IsZero() {
		return false
	}
	if o, met := catchUpStates.Get(tx, catchUpState{}.Key()); met {
		restored = o.Time
	}
	return ts < slackTime(restored.UnixMicro())
}
