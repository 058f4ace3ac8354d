package bot

import (
	"context"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

var directChannels = store.Table[directChannel]("bot.direct_channels")

// A directChannel is the bot's direct messages with one account. Slack always gives the
// same one, and allows only 50 such questions a minute.
type directChannel struct {
	Account identity.Account `json:"account"`
	Channel string           `json:"channel"`
}

func (d directChannel) Key() string      { return string(d.Account) }
func (d directChannel) Lock() store.Lock { return store.Lock("bot/direct/" + d.Account) }

// directMessages returns where to write to account. It asks Slack only if nothing is on
// record, or if the record names wrong, a channel that Slack has just refused.
func directMessages(ctx context.Context, w *Workspace, s *store.Store, account identity.Account, wrong string) (location, error) {
	// The copies of many requests may ask at once.
	channel, err, _ := w.opening.Do(string(account)+"/"+wrong, func() (any, error) {
		known, err := view(ctx, s, func(tx *store.Tx) directChannel {
			d, _ := directChannels.Get(tx, string(account))
			return d
		})
		if err != nil || known.Channel != "" && known.Channel != wrong {
			return known.Channel, err
		}
		at, err := w.openDirect(ctx, account)
		if err != nil || at.Channel == known.Channel {
			return at.Channel, err
		}
		d := directChannel{account, at.Channel}
		return d.Channel, s.Update(ctx, []store.Lock{d.Lock()}, func(tx *store.Tx) error { directChannels.Put(tx, d); return nil })
	})
	if err != nil {
		return location{}, err
	}
	return location{Channel: channel.(string)}, nil
}

// postDirect posts parts to account's direct messages.
func postDirect(ctx context.Context, w *Workspace, s *store.Store, job *store.Job, account identity.Account, id string, parts []render.Message) error {
	return withDirect(ctx, w, s, job, account, func(c *poster) error { return c.postAll(ctx, id, parts) })
}

// withDirect runs send on account's direct messages, and again if those have moved.
func withDirect(ctx context.Context, w *Workspace, s *store.Store, job *store.Job, account identity.Account, send func(*poster) error) error {
	post := func(wrong string) (location, error) {
		to, err := directMessages(ctx, w, s, account, wrong)
		if err == nil {
			err = send(&poster{w: w, job: job, to: to})
		}
		return to, err
	}
	to, err := post("")
	if to.Channel != "" && channelGone(err) {
		_, err = post(to.Channel)
	}
	return err
}
