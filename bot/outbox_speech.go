package bot

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// draftLife is how long a draft is worth showing. A later one, or the answer, follows.
const draftLife = 3 * time.Second

var (
	speechJobs   = store.Queue[speechJob]("bot.speech")
	lateEditJobs = store.Queue[lateEditJob]("bot.late_edit")
)

type speechJob struct {
	ID       string    `json:"id"`
	Thread   string    `json:"thread"`
	Agent    string    `json:"agent"`
	Markdown string    `json:"markdown"`
	Drafted  time.Time `json:"drafted,omitzero"` // zero for the final form
	// Labelled is set if its links must be dead text.
	Labelled bool `json:"labelled,omitzero"`
}

// posts are the words as new messages. An edit cannot turn previews off, so a draft has no links either.
func (j speechJob) posts() []render.Message {
	if final := j.Drafted.IsZero(); j.Labelled || !final {
		return render.AgentInPlace(j.Agent, j.Markdown, final)
	}
	return render.Agent(j.Agent, j.Markdown)
}

// A lateEditJob gives a draft's messages their final form once Slack's allowance has room.
// It waits in no lane: nothing else touches those messages again.
type lateEditJob struct {
	Speech speechJob   `json:"speech"`
	Parts  []draftPart `json:"parts"`
}

// Say implements [session.Door].
func (o *Outbox) Say(tx *store.Tx, in session.Place, speech session.Speech) {
	j := speechJob{ID: speech.ID, Thread: in.Thread, Agent: speech.Agent, Markdown: speech.Markdown, Labelled: speech.Labelled}
	if speech.Draft {
		j.Drafted = tx.Now()
	} else if speech.Asker != "" {
		forwardAnswer(tx, speech.Asker, speech.Request, j)
	}
	speechJobs.Add(tx, deliveryLane(in.Thread), j)
}

func (o *Outbox) deliverSpeech(ctx context.Context, job *store.Job, j speechJob) error {
	if job.SetAside() {
		return o.setSpeechAside(ctx, job, j)
	}
	final := j.Drafted.IsZero()
	// Even a first draft needs room for edits, since its answer will be one. A draft that
	// may have been posted has to be found, or its answer would be doubled.
	if !final && !job.Rerun() && (o.store.Now().Sub(j.Drafted) > draftLife || !o.w.allowances.isFree(editNow(forDraft))) {
		return nil
	}
	var d draft
	var drafted bool
	to, err := view(ctx, o.store, func(tx *store.Tx) location {
		d, drafted = drafts.Get(tx, j.Thread)
		return locationOf(tx, j.Thread)
	})
	if err != nil {
		return err
	}
	if d.ID != j.ID {
		d = draft{ID: j.ID, Thread: j.Thread}
	}
	late, err := d.show(ctx, o.threadPoster(job, j.Thread, to), j)
	if err := o.giveUp(ctx, job, "the agent's words", j.Thread, err); err != nil {
		return err
	}
	return o.store.Update(ctx, []store.Lock{d.Lock()}, func(tx *store.Tx) error {
		if !final {
			drafts.Put(tx, d)
		} else if drafted {
			drafts.Delete(tx, d)
		}
		if len(late) > 0 {
			lateEditJobs.At(tx, tx.Now(), lateEditJob{j, late})
		}
		job.Finish(tx)
		return nil
	})
}

// setSpeechAside drops words that may be what keeps killing the server: the agent chooses them.
func (o *Outbox) setSpeechAside(ctx context.Context, job *store.Job, j speechJob) error {
	o.w.log.Error("an answer that was being posted at several crashes is set aside", "thread", j.Thread)
	return o.store.Update(ctx, []store.Lock{deliveryLane(j.Thread).Lock}, func(tx *store.Tx) error {
		if j.Drafted.IsZero() {
			o.notify(tx, j.Thread, "The server crashed several times while it posted the agent's answer, so that answer was set aside in case it is the cause.")
		}
		job.Finish(tx)
		return nil
	})
}

func (o *Outbox) deliverLateEdit(ctx context.Context, job *store.Job, j lateEditJob) error {
	to, err := view(ctx, o.store, func(tx *store.Tx) location { return locationOf(tx, j.Speech.Thread) })
	if err != nil {
		return err
	}
	c, d := &poster{w: o.w, job: job, to: to}, draft{ID: j.Speech.ID + ".late", Parts: j.Parts}
	if err = d.edit(ctx, c, limit{name: updateMethod, priority: forThread}, j.Speech); err == nil && len(d.Parts) < len(j.Parts) {
		err = d.postRest(ctx, c, j.Speech)
	}
	return o.giveUp(ctx, job, "the agent's words", j.Speech.Thread, err)
}
