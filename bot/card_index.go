package bot

import (
	"context"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

var (
	openCards    = store.Table[openCard]("bot.open_cards")
	channelCards = store.Table[channelCard]("bot.channel_cards")
	indexStates  = store.Table[indexState]("bot.channel_cards_state")
)

// An openCard indexes a request on which people may yet act, so that the loss of its
// card is noticed.
type openCard struct {
	requestJob
	// Channels are those under which channelCards has it. Format 1 has none.
	Channels []string `json:"channels,omitempty"`
}

func (o openCard) Key() string      { return o.Request }
func (o openCard) Lock() store.Lock { return approvals.ThreadLock(o.Thread) }

// A channelCard indexes an open card by its thread's channel, or by one that its rule sends it to.
type channelCard struct {
	Channel string `json:"channel"`
	requestJob
}

func (c channelCard) Key() string      { return c.Channel + "/" + c.Request }
func (c channelCard) Lock() store.Lock { return approvals.ThreadLock(c.Thread) }

func indexOpenCard(tx *store.Tx, r approvals.Request) {
	o, found := openCards.Get(tx, r.ID)
	switch o.requestJob = (requestJob{r.ID, r.Thread}); {
	case r.State.Settled() && r.State != approvals.Unknown && !r.Grant.Live():
		o.removeFromChannels(tx)
		openCards.Delete(tx, o)
	case !found:
		o.putInChannels(tx, r)
	}
}

func (o openCard) removeFromChannels(tx *store.Tx) {
	for _, channel := range o.Channels {
		channelCards.Delete(tx, channelCard{channel, o.requestJob})
	}
}

// putInChannels stores o, indexed under the present ID of each of its channels.
func (o openCard) putInChannels(tx *store.Tx, r approvals.Request) {
	channels := []string{locationOf(tx, o.Thread).Channel}
	for _, channel := range r.Reach.Channels {
		channels = append(channels, newestID(tx, channel))
	}
	if slices.Equal(channels, o.Channels) {
		return
	}
	o.removeFromChannels(tx)
	for _, channel := range channels {
		channelCards.Put(tx, channelCard{channel, o.requestJob})
	}
	o.Channels = channels
	openCards.Put(tx, o)
}

// An indexState says that channelCards was whole when so many renames were known.
type indexState struct {
	Renames int `json:"renames"`
}

func (indexState) Key() string      { return "whole" }
func (indexState) Lock() store.Lock { return "bot/channel_cards" }

// completeChannelIndex goes through all the open cards if some may be missing from channelCards.
// That is so once in a store's life, for those of format 1, and after a channel gets a new ID.
func completeChannelIndex(ctx context.Context, s *store.Store) error {
	var now indexState
	whole, err := view(ctx, s, func(tx *store.Tx) bool {
		last, found := indexStates.Get(tx, now.Key())
		now.Renames = renames.Count(tx)
		return found && last == now
	})
	if err != nil || whole {
		return err
	}
	err = openCards.Pages(ctx, s, "", func(page []openCard) error {
		var locks []store.Lock
		for _, o := range page {
			locks = append(locks, o.Lock())
		}
		return s.Update(ctx, locks, func(tx *store.Tx) error {
			for _, listed := range page {
				if o, found := openCards.Get(tx, listed.Request); found {
					r, _ := approvals.Get(tx, o.Request)
					o.putInChannels(tx, r)
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return s.Update(ctx, []store.Lock{now.Lock()}, func(tx *store.Tx) error { indexStates.Put(tx, now); return nil })
}
