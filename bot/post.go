package bot

import (
	"context"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/identity"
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

// A courier posts one job's messages to one spot.
type courier struct {
	w   *Workspace
	job *store.Job
	to  spot
	// yields is nil for what should go ahead of chatter.
	yields func() bool
	landed map[string][]string // our earlier posts there: timestamps by ID
}

// post posts m unless an earlier attempt did, and returns its timestamp.
func (c *courier) post(ctx context.Context, id string, m render.Message) (ts string, err error) {
	if c.job.Rerun() {
		if found, err := c.find(ctx, id); err != nil || len(found) > 0 {
			return first(found), err
		}
	}
	err = c.w.call(ctx, limit{"chat.postMessage " + c.to.Channel, c.yields}, func() (err error) {
		if err = c.job.Confirm(ctx); err == nil {
			ts, err = c.w.send(ctx, "chat.postMessage", outgoing{Message: m, to: c.to, tag: id})
		}
		return err
	})
	return ts, err
}

const updateLimit = "chat.update"

// update must not be given a link: Slack has no way to turn its preview off here. The
// message keeps its tag, unless it is given a new one.
func (c *courier) update(ctx context.Context, ts string, m render.Message, newTag ...string) error {
	return c.w.call(ctx, limit{updateLimit, c.yields}, func() error {
		_, err := c.w.send(ctx, "chat.update", outgoing{Message: m, to: spot{Channel: c.to.Channel}, replaces: ts, tag: first(newTag)})
		return err
	})
}

// find returns the timestamps of our posts with this ID. Where Slack will not let us
// look, it finds none: a double is better than a loss.
func (c *courier) find(ctx context.Context, id string) ([]string, error) {
	if c.landed != nil {
		return c.landed[id], nil
	}
	landed, seen := map[string][]string{}, 0
	for m, err := range c.w.messages(ctx, c.to, "") {
		if err != nil && !permanent(err) {
			return nil, err
		}
		// Anyone can attach metadata, so the author is what counts.
		if key := loosely[tag](m.Metadata).Payload.ID; m.User == c.w.self {
			landed[key] = append(landed[key], m.TS)
		}
		if seen++; c.to.Root == "" && seen >= pageSize {
			break // a channel is read newest first
		}
	}
	c.landed = landed
	return landed[id], nil
}

// direct returns the spot of the bot's direct messages with account.
func (w *Workspace) direct(ctx context.Context, account identity.Account) (at spot, err error) {
	err = w.call(ctx, limit{name: "conversations.open"}, func() error {
		channel, _, _, err := w.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{string(account)}})
		if err == nil {
			at.Channel = channel.ID
		}
		return err
	})
	return at, err
}

func first[T any](list []T) (item T) {
	if len(list) > 0 {
		item = list[0]
	}
	return item
}
