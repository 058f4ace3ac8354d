package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// draftLife is how long a draft is worth showing. A later one, or the answer, follows.
const draftLife = 3 * time.Second

var (
	speechJobs = store.Queue[speechJob]("bot.speech")
	drafts     = store.Table[draft]("bot.drafts")
)

type speechJob struct {
	ID       string    `json:"id"`
	Thread   string    `json:"thread"`
	Agent    string    `json:"agent"`
	Markdown string    `json:"markdown"`
	Drafted  time.Time `json:"drafted,omitzero"` // zero for the final form
}

// A draft is the messages of an answer that is still growing.
type draft struct {
	ID     string      `json:"id"`
	Thread string      `json:"thread"`
	Parts  []draftPart `json:"parts"`
}

type draftPart struct {
	TS     string `json:"ts"`
	Digest string `json:"digest"`
}

func (d draft) Key() string      { return d.ID }
func (d draft) Lock() store.Lock { return approvals.ThreadLock(d.Thread) }

// Say implements [session.Door].
func (o *Outbox) Say(tx *store.Tx, in session.Place, speech session.Speech) {
	j := speechJob{ID: speech.ID, Thread: in.Thread, Agent: speech.Agent, Markdown: speech.Markdown}
	if speech.Draft {
		j.Drafted = tx.Now()
	}
	speechJobs.Add(tx, deliveryLane(in.Thread), j)
}

func (o *Outbox) deliverSpeech(ctx context.Context, job *store.Job, j speechJob) error {
	final := j.Drafted.IsZero()
	// A draft that may have been posted has to be found, or its answer would be doubled.
	if !final && !job.Rerun() && (o.store.Now().Sub(j.Drafted) > draftLife || o.w.pacer.congested(updateLimit)) {
		return nil
	}
	var d draft
	var drafted bool
	to, err := view(ctx, o.store, func(tx *store.Tx) spot {
		d, drafted = drafts.Get(tx, j.ID)
		return spotOf(tx, j.Thread)
	})
	if err != nil {
		return err
	}
	d.ID, d.Thread = j.ID, j.Thread
	if err := o.giveUp(ctx, job, "the agent's words", j.Thread, d.show(ctx, o.chatter(ctx, job, j.Thread, to), j)); err != nil {
		return err
	}
	return o.store.Update(ctx, []store.Lock{d.Lock()}, func(tx *store.Tx) error {
		if !final {
			drafts.Put(tx, d)
		} else if drafted {
			drafts.Delete(tx, d)
		}
		job.Finish(tx)
		return nil
	})
}

// show brings the draft's messages in line with j, touching only those that differ.
func (d *draft) show(ctx context.Context, c *courier, j speechJob) error {
	parts := render.Agent(j.Agent, j.Markdown)
	for len(parts) < len(d.Parts) { // the answer ended up shorter than its draft
		parts = append(parts, render.Agent(j.Agent, "…")...)
	}
	for i, part := range parts {
		if i == len(d.Parts) {
			d.Parts = append(d.Parts, draftPart{})
		}
		sum := sha256.Sum256(part.Blocks)
		shown, digest := &d.Parts[i], hex.EncodeToString(sum[:8])
		var err error
		if shown.TS != "" && shown.Digest != digest {
			if err = c.update(ctx, shown.TS, part); permanent(err) {
				shown.TS = ""
			}
		}
		if shown.TS == "" {
			shown.TS, err = c.post(ctx, fmt.Sprintf("%s.%d.%s", d.ID, i, digest), part)
		}
		if err != nil {
			return err
		}
		shown.Digest = digest
	}
	return nil
}
