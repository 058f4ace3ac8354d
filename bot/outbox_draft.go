package bot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

var drafts = store.Table[draft]("bot.drafts")

var errDraftRefused = errors.New("the edit of a draft keeps being refused")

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

// show brings the draft's messages in line with j. No edit waits for its turn, which would
// hold up the thread: a draft is passed over, and an answer's messages are returned as late.
func (d *draft) show(ctx context.Context, c *poster, j speechJob) (late []draftPart, err error) {
	if j.Drafted.IsZero() {
		if err = d.edit(ctx, c, editNow(forThread), j); errors.Is(err, errRateLimited) {
			late = d.Parts
		} else if err != nil {
			return nil, err
		}
		return late, d.postRest(ctx, c, j)
	}
	c.priority = forDraft
	if err = d.edit(ctx, c, editNow(forDraft), j); err == nil {
		err = d.postRest(ctx, c, j)
	}
	if errors.Is(err, errRateLimited) || errors.Is(err, errDraftRefused) {
		return nil, nil // a later draft, or the answer, follows
	}
	return nil, err
}

// edit changes those of the draft's messages that differ from j. It drops the first that
// cannot be changed and all after it, so that they are posted again and read in order.
func (d *draft) edit(ctx context.Context, c *poster, l limit, j speechJob) error {
	if len(d.Parts) == 0 {
		return nil
	}
	final := j.Drafted.IsZero()
	edits := render.AgentInPlace(j.Agent, j.Markdown, final)
	for len(edits) < len(d.Parts) { // the answer ended up shorter than its draft
		edits = append(edits, render.AgentInPlace(j.Agent, "…", true)...)
	}
	for i, part := range d.Parts {
		if digest(edits[i]) == part.Digest {
			continue
		}
		switch err := c.update(ctx, l, part.TS, edits[i]); {
		case keepsRefusing(c.job, err) && !final:
			return errDraftRefused
		case keepsRefusing(c.job, err), permanent(err):
			d.Parts = d.Parts[:i]
			return nil
		case err != nil:
			return err
		}
		d.Parts[i].Digest = digest(edits[i])
	}
	return nil
}

// postRest posts the parts of j that have no message yet.
func (d *draft) postRest(ctx context.Context, c *poster, j speechJob) error {
	posts := j.posts()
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
