package bot

import (
	"context"
	"errors"
	"fmt"

	"github.com/countersign-dev/countersign/store"
)

// Restore makes the Slack door of a restored backup safe to serve: what was waiting to
// come in or go out has done so since. Cards are still redrawn. At the next start, all
// who hold one of the admins roles are sent alert.
func Restore(ctx context.Context, s *store.Store, admins []string, alert string) error {
	err := errors.Join(discard(s, deferred), discard(s, catchUps), discard(s, speechJobs), discard(s, noticeJobs), discard(s, whisperJobs),
		discard(s, reminderJobs), discard(s, answerJobs), discard(s, alertJobs))
	if err != nil {
		return err
	}
	// The next start is then a first meeting, before which no catching up ever reads.
	err = s.Update(ctx, []store.Lock{origin{}.Lock()}, func(tx *store.Tx) error { origins.Delete(tx, origin{}); return nil })
	if err != nil {
		return err
	}
	return alertJobs.Submit(ctx, s, alertLane, alertJob{s.NewID(), admins, alert})
}

func discard[T any](s *store.Store, q store.Queue[T]) error {
	_, err := q.Discard(s)
	return err
}

// predatesRestore reports whether a message may have been handled by the store that was
// lost, whose receipt for it went too. Slack's retries bring such messages.
func predatesRestore(tx *store.Tx, ts string) bool {
	restored := store.Restored(tx)
	if restored.IsZero() {
		return false
	}
	if o, met := origins.Get(tx, origin{}.Key()); met {
		restored = o.Time
	}
	return ts < slackTime(restored.UnixMicro())
}

func slackTime(micros int64) string { return fmt.Sprintf("%d.%06d", micros/1e6, micros%1e6) }
