package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// draftLife is how long a draft is worth showing. A later one, or the answer, follows.
const draftLife = 3 * time.Second

// newDraftLimiter lets drafts use at most 30 of the 50 edits a minute that Slack allows a
// whole workspace. The rest are for cards.
func newDraftLimiter() *rate.Limiter { return rate.NewLimiter(rate.Every(3*time.Second), 10) }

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

// A draft is the messages of an answer that is still growing. A thread has one at
// most, so one that was never finished is forgotten when the next begins.
type draft struct {
	ID     string      `json:"id"`
	Thread string      `json:"thread"`
	Parts  []draftPart `json:"parts"`
}

type draftPart struct {
	TS     string `json:"ts"`
	Digest string `json:"digest"`
}

func (d draft) Key() string      { return d.Thread }
func (d draft) Lock() store.Lock { return approvals.ThreadLock(d.Thread) }

// Say implements [session.Door].
func (o *Outbox) Say(tx *store.Tx, in session.Place, speech session.Speech) {
	j := speechJob{ID: speech.ID, Thread: in.Thread, Agent: speech.Agent, Markdown: speech.Markdown}
	if speech.Draft {
		j.Drafted = tx.Now()
	} else if speech.Asker != "" {
		forwardAnswer(tx, speech.Asker, speech.Request, j)
	}
	speechJobs.Add(tx, deliveryLane(in.Thread), j)
}

func (o *Outbox) deliverSpeech(ctx context.Context, job *store.Job, j speechJob) error {
	final, now := j.Drafted.IsZero(), o.store.Now()
	// A draft that may have been posted has to be found, or its answer would be doubled.
	if !final && !job.Rerun() && (now.Sub(j.Drafted) > draftLife || o.w.pacer.throttled(updateLimit) || !o.draftLimiter.AllowN(now, 1)) {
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
	if err := o.giveUp(ctx, job, "the agent's words", j.Thread, d.show(ctx, o.lowPriorityPoster(ctx, job, j.Thread, to), j)); err != nil {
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
// Slack may fetch a link that an edit holds, so only a message that is posted in its
// final form has any.
func (d *draft) show(ctx context.Context, c *poster, j speechJob) error {
	var edits, posts []render.Message
	if final := j.Drafted.IsZero(); !final {
		edits = render.AgentInPlace(j.Agent, j.Markdown, false)
		posts = edits
	} else if posts = render.Agent(j.Agent, j.Markdown); len(d.Parts) > 0 {
		edits = render.AgentInPlace(j.Agent, j.Markdown, true)
	}
	for len(edits) < len(d.Parts) { // the answer ended up shorter than its draft
		edits = append(edits, render.AgentInPlace(j.Agent, "…", true)...)
	}
	for i := 0; i < len(d.Parts); i++ {
		if digest(edits[i]) == d.Parts[i].Digest {
			continue
		}
		if err := c.update(ctx, d.Parts[i].TS, edits[i]); keepsRefusing(c.job, err) && !j.Drafted.IsZero() {
			return nil // a later draft, or the answer, follows
		} else if permanent(err) || keepsRefusing(c.job, err) {
			d.Parts = d.Parts[:i] // the rest is posted again, so that it reads in order
		} else if err != nil {
			return err
		} else {
			d.Parts[i].Digest = digest(edits[i])
		}
	}
	for i := len(d.Parts); i < len(posts); i++ {
		ts, err := c.post(ctx, fmt.Sprintf("%s.%d.%s", d.ID, i, digest(posts[i])), posts[i])
		if err != nil {
			return err
		}
		d.Parts = append(d.Parts, draftPart{ts, digest(posts[i])})
	}
	return nil
}

func digest(m render.Message) string {
	sum := sha256.Sum256(m.Blocks)
	return hex.EncodeToString(sum[:8])
}
