package bot

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

// ForgetCard deletes the record of where a settled request is shown, unless its thread
// or a copy has something still to be posted. The messages stay in Slack.
func ForgetCard(tx *store.Tx, r approvals.Request) (forgotten bool) {
	c := cardOf(tx, requestJob{r.ID, r.Thread})
	if !c.isIdle(tx) {
		return false
	}
	cards.Delete(tx, c)
	for _, q := range r.Questions {
		questions.Delete(tx, question{requestJob: c.requestJob, Account: q.Account})
	}
	drafts.Delete(tx, draft{Thread: r.Thread}) // one that a crash left unfinished
	return true
}

// ForgetPresses deletes the records that tell a click which Slack delivered twice. Slack
// does so within minutes or not at all, so any time a day ago is safe.
func ForgetPresses(ctx context.Context, s *store.Store, before time.Time) error {
	return presses.Purge(ctx, s, func(p pressRecord) bool { return p.Time.Before(before) })
}
