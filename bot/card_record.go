package bot

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/store"
)

var cards = store.Table[card]("bot.cards")

// A card is where a request is shown. Copies are only ever added, and each is changed
// only in its own lane.
type card struct {
	requestJob
	Copies []cardCopy `json:"copies"` // the thread's comes first
	// Unplaced is set until it is known where else the card goes.
	Unplaced bool `json:"unplaced,omitzero"`
	// HiddenFromDeciders is set if the thread is known to be hidden from every decider.
	HiddenFromDeciders bool `json:"secluded,omitzero"`
	// Reminded is how many of the request's Reminders have been sent.
	Reminded int `json:"reminded,omitzero"`
	// Announced is the revision at which the outcome was shown in the thread's copy, or
	// went by notice for want of it. A grant goes on changing a request after that.
	Announced int `json:"announced,omitzero"`
	// Pressed are the copies in which someone has pressed a button.
	Pressed   []int      `json:"pressed,omitempty"`
	Followers []follower `json:"followers,omitempty"`
	Progress  progress   `json:"progress,omitzero"`
}

func (c card) Key() string      { return c.Request }
func (c card) Lock() store.Lock { return approvals.ThreadLock(c.Thread) }

// cardOf returns a request's card, with at least the thread's copy, and with each
// channel's present ID.
func cardOf(tx *store.Tx, j requestJob) card {
	c, found := cards.Get(tx, j.Request)
	if !found {
		c = card{requestJob: j, Copies: []cardCopy{{}}, Unplaced: true}
	}
	return c.located(tx)
}

func (c card) located(tx *store.Tx) card {
	c.Copies[0].At = locationOf(tx, c.Thread)
	for i, cp := range c.Copies[1:] {
		if cp.Person == "" {
			c.Copies[i+1].At.Channel = newestID(tx, cp.At.Channel)
		}
	}
	return c
}

// copyLane keeps a copy that cannot be drawn from holding up any other.
func copyLane(j requestJob, i int) store.Lane {
	if i == 0 {
		return deliveryLane(j.Thread)
	}
	return store.Lane{Lock: approvals.ThreadLock(j.Thread), Name: fmt.Sprintf("copy/%s/%d", j.Request, i)}
}

// save stores c, and tells the request what follows from it. tx must hold the request's locks.
func (o *Outbox) save(tx *store.Tx, c card) {
	cards.Put(tx, c)
	// These are the copies on which a decider could read the whole request.
	useful := slices.Clone(c.Copies)
	if c.HiddenFromDeciders {
		useful = useful[1:]
	}
	useful = slices.DeleteFunc(useful, func(cp cardCopy) bool { return cp.Pointer || cp.Own || cp.Lost != "" })
	switch lost := c.Copies[0].Lost; {
	case c.Unplaced:
	case slices.ContainsFunc(useful, cardCopy.posted):
		o.approvals.MarkDelivered(tx, c.Request)
	case len(useful) > 0: // one is on its way
	case lost != "":
		o.approvals.MarkUndeliverable(tx, c.Request, "Slack would not show its card ("+lost+").")
	default:
		o.approvals.MarkUndeliverable(tx, c.Request, "No decider can see this conversation, and none could be sent a direct message.")
	}
}
