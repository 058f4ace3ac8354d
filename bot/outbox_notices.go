package bot

import (
	"context"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

var (
	noticeJobs        = store.Queue[noticeJob]("bot.notice")
	privateNoticeJobs = store.Queue[privateNoticeJob]("bot.whisper")
)

// A noticeJob states Text, or else something of Request: by default its outcome.
type noticeJob struct {
	ID      string `json:"id"`
	Thread  string `json:"thread"`
	Text    string `json:"text,omitempty"`
	Request string `json:"request,omitempty"`
	// Question counts from 1.
	Question int `json:"question,omitzero"`
	// Waits says that it is held or scheduled.
	Waits bool `json:"held,omitzero"`
}

func (j noticeJob) parts(r approvals.Request) []render.Message {
	switch {
	case j.Request == "":
		return render.Notice(j.Text)
	case j.Question > 0:
		return render.Question(r, r.Questions[j.Question-1])
	case j.Waits && !r.Held && !r.Scheduled: // its outcome has a notice of its own
		return nil
	}
	return render.Outcome(r)
}

// Notify implements [session.Door].
func (o *Outbox) Notify(tx *store.Tx, in session.Place, text string) { o.notify(tx, in.Thread, text) }

func (o *Outbox) notify(tx *store.Tx, thread, text string) {
	noticeJobs.Add(tx, deliveryLane(thread), noticeJob{ID: o.store.NewID(), Thread: thread, Text: text})
}

func (o *Outbox) announceOutcome(tx *store.Tx, r approvals.Request) {
	noticeJobs.Add(tx, deliveryLane(r.Thread), noticeJob{ID: o.store.NewID(), Thread: r.Thread, Request: r.ID})
}

func (o *Outbox) deliverNotice(ctx context.Context, job *store.Job, j noticeJob) error {
	var r approvals.Request
	to, err := view(ctx, o.store, func(tx *store.Tx) location {
		r, _ = approvals.Get(tx, j.Request)
		return locationOf(tx, j.Thread)
	})
	if err != nil {
		return err
	}
	parts := j.parts(r)
	fit, err := o.onlyReadersIn(ctx, to.Channel, r)
	if err != nil {
		return err
	} else if fit {
		err = o.threadPoster(job, j.Thread, to).postAll(ctx, j.ID, parts)
	}
	if !fit || shouldGiveUp(ctx, job, err) { // the thread is closed to it, so those who asked hear it directly
		if err := o.tellRequesters(ctx, job, r, j.ID, parts); err != nil {
			return err
		}
	}
	return o.giveUp(ctx, job, "a notice", j.Thread, err)
}

func (o *Outbox) tellRequesters(ctx context.Context, job *store.Job, r approvals.Request, id string, parts []render.Message) error {
	for _, person := range r.Requesters {
		account := first(person.Accounts)
		reads, err := o.reads(ctx, account, r)
		if reads && hasDirectMessages(person) {
			err = o.postDirect(ctx, job, account, id, parts)
		}
		if err != nil && !shouldGiveUp(ctx, job, err) {
			return err
		}
	}
	return nil
}

func (o *Outbox) postDirect(ctx context.Context, job *store.Job, account identity.Account, id string, parts []render.Message) error {
	return postDirect(ctx, o.w, o.store, job, account, id, parts)
}

type privateNoticeJob struct {
	ID      string           `json:"id"`
	Account identity.Account `json:"account"`
	At      location         `json:"at"`
	Text    string           `json:"text"`
}

// Whisper implements [session.Door].
func (o *Outbox) Whisper(tx *store.Tx, to session.Message, text string) {
	addPrivateNotice(tx, privateNoticeJob{o.store.NewID(), to.Sender, whereToAnswer(tx, to), text})
}

func whereToAnswer(tx *store.Tx, m session.Message) location {
	at := locate(tx, m.Address)
	if !m.Reply {
		at.Root = "" // Slack shows nothing ephemeral in a thread without replies
	}
	return at
}

// addPrivateNotice waits in no lane: an answer to a click should not queue behind a thread.
func addPrivateNotice(tx *store.Tx, j privateNoticeJob) { privateNoticeJobs.At(tx, tx.Now(), j) }

func (o *Outbox) deliverPrivateNotice(ctx context.Context, job *store.Job, j privateNoticeJob) error {
	parts := privateAnswer(o.approvals, j.Text)
	if j.At.Channel == "" { // the Home tab is in no channel
		return o.giveUp(ctx, job, "a private notice", "", o.postDirect(ctx, job, j.Account, j.ID, parts))
	}
	channel, err := view(ctx, o.store, func(tx *store.Tx) string { return newestID(tx, j.At.Channel) })
	for i := 0; i < len(parts) && err == nil; i++ {
		err = o.w.call(ctx, limit{name: "chat.postEphemeral"}, func() error {
			_, err := o.w.send(ctx, "chat.postEphemeral", outgoing{Message: parts[i], to: location{channel, j.At.Root}, user: string(j.Account)})
			return err
		})
	}
	if permanent(err) { // they may be looking at a channel that they have not joined
		err = o.postDirect(ctx, job, j.Account, j.ID, parts)
	}
	return o.giveUp(ctx, job, "a private notice", "", err)
}
