package bot

import (
	"context"
	"fmt"

	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// A tag is the metadata by which we know a message of ours again.
type tag struct {
	Type    string `json:"event_type"`
	Payload struct {
		ID string `json:"id"`
	} `json:"event_payload"`
}

// A poster posts one job's messages to one location.
type poster struct {
	w   *Workspace
	job *store.Job
	to  location
	// These say how a post waits for its turn, as in [limit].
	priority    priority
	holdsUpCard func(context.Context) error

	posted map[string][]string // our earlier posts there: timestamps by ID
}

// post posts m unless an earlier attempt did, and returns its timestamp.
func (c *poster) post(ctx context.Context, id string, m render.Message) (ts string, err error) {
	if c.job.Rerun() {
		if found, err := c.find(ctx, id); err != nil || len(found) > 0 {
			return first(found), err
		}
	}
	l := limit{name: postMethod, channel: c.to.Channel, priority: c.priority, noWait: c.priority == forDraft, holdsUpCard: c.holdsUpCard}
	err = c.w.call(ctx, l, func() (err error) {
		if err = c.job.Confirm(ctx); err == nil {
			ts, err = c.w.send(ctx, postMethod, outgoing{Message: m, to: c.to, tag: id})
		}
		return err
	})
	return ts, err
}

// editNow is the limit of an edit that must not wait, because it would hold up a lane.
func editNow(p priority) limit { return limit{name: updateMethod, priority: p, noWait: true} }

// update must not be given a link: Slack has no way to turn its preview off here. The
// message keeps its tag, unless it is given a new one.
func (c *poster) update(ctx context.Context, l limit, ts string, m render.Message, newTag ...string) error {
	return c.w.call(ctx, l, func() error {
		_, err := c.w.send(ctx, updateMethod, outgoing{Message: m, to: location{Channel: c.to.Channel}, replaces: ts, tag: first(newTag)})
		return err
	})
}

// find returns the timestamps of our posts with this ID, or with a file of this name. Where Slack
// will not let us look, it finds none: a duplicate is better than a loss.
func (c *poster) find(ctx context.Context, id string) ([]string, error) {
	if c.posted != nil {
		return c.posted[id], nil
	}
	posted, seen := map[string][]string{}, 0
	for m, err := range c.w.messages(ctx, c.to, "", ordinary) {
		if err != nil && !permanent(err) {
			return nil, err
		}
		// Anyone can attach metadata, so the author is what counts.
		if key := decodeLenient[tag](m.Metadata).Payload.ID; m.User == c.w.self {
			posted[key] = append(posted[key], m.TS)
			for _, f := range m.files() {
				posted[f.Name] = append(posted[f.Name], m.TS)
			}
		}
		if seen++; c.to.Root == "" && seen >= pageSize {
			break // a channel is read newest first
		}
	}
	c.posted = posted
	return posted[id], nil
}

func (c *poster) postAll(ctx context.Context, id string, parts []render.Message) error {
	for i, part := range parts {
		if _, err := c.post(ctx, fmt.Sprintf("%s.%d", id, i), part); err != nil {
			return err
		}
	}
	return nil
}
