package bot

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/countersign-dev/countersign/store"
)

var (
	catchUps      = store.Queue[catchUpJob]("bot.catch_up")
	catchUpStates = store.Table[catchUpState]("bot.origin")
)

// A catchUpJob reads one thread, or if it names none, plans a sweep of every conversation.
type catchUpJob struct {
	Thread location  `json:"thread,omitzero"`
	Since  time.Time `json:"since"`
	Gap    int       `json:"gap,omitzero"` // which of catchUpState's
}

// catchUpState is when this store first met Slack. Nothing said before was said to it.
type catchUpState struct {
	Time time.Time `json:"time"`
	// Each replica reports each outage. One sweep covers all reported before it was planned.
	Gaps    int `json:"gaps,omitzero"`
	Covered int `json:"covered,omitzero"`
	Plans   int `json:"plans,omitzero"` // how often plannedSteps has been rewritten
}

func (catchUpState) Key() string      { return "origin" }
func (catchUpState) Lock() store.Lock { return "bot/catch_up" }

func readCatchUpState(tx *store.Tx) catchUpState {
	state, _ := catchUpStates.Get(tx, catchUpState{}.Key())
	return state
}

// A gapTracker knows when deliveries may have been missed, and has history read for them.
type gapTracker struct {
	store      *store.Store
	usesSocket bool
	window     time.Duration // how far back to read; zero turns reading off

	missed  atomic.Bool  // history is yet to be read for a gap
	sockets atomic.Int32 // how many are open
}

func (g *gapTracker) connected() bool { return g.sockets.Load() > 0 }

func (g *gapTracker) catchUp(ctx context.Context) error {
	return g.store.Update(ctx, []store.Lock{catchUpState{}.Lock()}, func(tx *store.Tx) error {
		if o, known := catchUpStates.Get(tx, catchUpState{}.Key()); !known {
			catchUpStates.Put(tx, catchUpState{Time: time.Now()}) // Slack's time, whatever the store's clock says
		} else if g.waitingForSocket() {
			g.missed.Store(true)
		} else if g.window > 0 {
			o.Gaps++
			catchUpStates.Put(tx, o)
			catchUps.Add(tx, sweepLane, catchUpJob{Since: time.Now().Add(-g.window), Gap: o.Gaps})
		}
		return nil
	})
}

// resume catches up on a gap that could not be dealt with when it arose.
func (g *gapTracker) resume(ctx context.Context) {
	if !g.waitingForSocket() && g.missed.Swap(false) && g.catchUp(ctx) != nil {
		g.missed.Store(true)
	}
}

// waitingForSocket is true until the socket opens. A reading then would miss what is said next.
func (g *gapTracker) waitingForSocket() bool { return g.usesSocket && !g.connected() }

func (g *gapTracker) catchUpThread(ctx context.Context, at location) error {
	if g.window == 0 {
		return nil
	}
	lane := store.Lane{Lock: store.Lock("inbox/" + at.Channel), Name: "catch_up"}
	return catchUps.Submit(ctx, g.store, lane, catchUpJob{Thread: at, Since: time.Now().Add(-g.window)})
}
