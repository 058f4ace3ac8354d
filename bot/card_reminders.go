package bot

import (
	"context"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

var reminderJobs = store.Queue[reminderJob]("bot.reminder")

// A reminderJob leads one person to a card that was there before.
type reminderJob struct {
	requestJob
	Person string `json:"person"`
	Round  int    `json:"round"`
	// Revision is set on one that follows an edit, which belongs to no round of its own.
	Revision int `json:"revision,omitzero"`
	// Public is set if a link may lead to the thread.
	Public bool `json:"public,omitzero"`
}

// remind follows the person's own copy, if they have one, so that it can link to it.
func remind(tx *store.Tx, j reminderJob, own int) {
	if own > 0 {
		reminderJobs.Add(tx, copyLane(j.requestJob, own), j)
	} else {
		reminderJobs.At(tx, tx.Now(), j)
	}
}

func (o *Outbox) deliverReminder(ctx context.Context, job *store.Job, j reminderJob) error {
	var (
		r         approvals.Request
		c         card
		undecided []identity.Person
	)
	err := o.store.View(ctx, func(tx *store.Tx) error {
		r, _ = approvals.Get(tx, j.Request)
		c, undecided = cardOf(tx, j.requestJob), o.approvals.Undecided(tx, j.Request)
		return nil
	})
	i := slices.IndexFunc(undecided, func(p identity.Person) bool { return p.Name == j.Person })
	// One that was delayed gives way to a vote, an outcome or the next reminder.
	if err != nil || i < 0 || r.Reminders > j.Round {
		return err
	}
	var links []approvals.Link
	if own := c.copyOf(j.Person); own > 0 && c.Copies[own].visible() {
		links = o.w.link("Open the card", c.Copies[own].At, c.Copies[own].card())
	} else if j.Public && c.Copies[0].visible() {
		links = o.w.link("Open the card", c.Copies[0].At, c.Copies[0].card())
	}
	id := fmt.Sprintf("%s.reminder%d", r.ID, j.Round)
	if j.Revision > 0 {
		id += fmt.Sprint(".", j.Revision)
	}
	err = o.postDirect(ctx, job, undecided[i].Accounts[0], id, []render.Message{render.Reminder(r, append(links, signInLink(o.approvals, r)...)...)})
	return o.giveUp(ctx, job, "a reminder", j.Thread, err)
}
