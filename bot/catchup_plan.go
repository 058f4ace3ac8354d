package bot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Slack cannot list replies by time, so threads are found two ways: among each
	// channel's newest messages, and among the newest live sessions.
	rootsPerChannel = pageSize
	liveThreads     = 200

	// Nor does it say when a conversation was last used. We go by this many of our own threads.
	recentThreads = 10_000

	// maxCardsChecked bounds a sweep, as each card costs two of Slack's rationed calls. An
	// older card that went missing unseen can only expire.
	maxCardsChecked = 500
)

var (
	conversationKinds = []string{"public_channel", "private_channel", "im", "mpim"}
	listingScopes     = map[string]string{"public_channel": "channels:read", "private_channel": "groups:read", "im": "im:read", "mpim": "mpim:read"}
)

var plannedSteps = store.Table[plannedStep]("bot.sweep_plan")

// A plannedStep is a part of a sweep that has not begun.
type plannedStep struct {
	Place int `json:"place"`
	sweepStep
}

func (p plannedStep) Key() string    { return fmt.Sprintf("%09d", p.Place) }
func (plannedStep) Lock() store.Lock { return sweepLane.Lock }

// A survey is what the store can say of where something may have been missed.
type survey struct {
	used  map[string]time.Time // by channel
	live  map[string][]string  // by channel, the roots of live sessions
	cards []card
}

func takeSurvey(tx *store.Tx) survey {
	s := survey{used: map[string]time.Time{}, live: map[string][]string{}}
	present := map[string]string{} // many threads share a channel, whose ID is read once
	use := func(channel string, at time.Time) {
		if at.After(s.used[channel]) {
			s.used[channel] = at
		}
	}
	for address, at := range session.LastUsed(tx, recentThreads) {
		channel := parseAddress(address).Channel
		if present[channel] == "" {
			present[channel] = newestID(tx, channel)
		}
		use(present[channel], at)
	}
	for _, place := range session.Live(tx, liveThreads) {
		at := locate(tx, place.Address)
		s.live[at.Channel] = append(s.live[at.Channel], at.Root)
	}
	for _, open := range openCards.Scan(tx, store.Range{Reverse: true, Limit: maxCardsChecked}) {
		c := cardOf(tx, open.requestJob)
		s.cards = append(s.cards, c)
		for _, cp := range c.Copies {
			if cp.posted() { // a no may be typed wherever there is a copy
				use(cp.At.Channel, timeOf(cp.card()))
			} else if cp.At.Channel != "" && cp.Lost == "" {
				use(cp.At.Channel, tx.Now())
			}
		}
	}
	return s
}

// list returns a step for each conversation of one kind.
func (h *historyReader) list(ctx context.Context, kind string, since time.Time, s survey) (steps []sweepStep, err error) {
	if h.w.lacksScope(listingScopes[kind]) {
		return nil, nil
	}
	channels, err := h.w.conversations(ctx, kind)
	if err != nil && !permanent(err) { // the app need not have every kind's scope
		return nil, err
	}
	for _, c := range channels {
		steps = append(steps, sweepStep{At: location{Channel: c.ID}, Kind: kind, Live: s.live[c.ID], Since: since})
	}
	return steps, nil
}

// unlisted returns a step for each live thread of a conversation that has none.
func (s survey) unlisted(listed []sweepStep, since time.Time) (steps []sweepStep) {
	live := maps.Clone(s.live)
	for _, step := range listed {
		delete(live, step.At.Channel)
	}
	for _, channel := range slices.Sorted(maps.Keys(live)) {
		for _, root := range live[channel] {
			steps = append(steps, sweepStep{At: location{channel, root}, Since: since})
		}
	}
	return steps
}

// cardChecks puts the threads' copies first, as there may be many more of the others.
func (s survey) cardChecks() []sweepStep {
	var threads, others []sweepStep
	for _, c := range s.cards {
		if threads = append(threads, sweepStep{Card: c.Request}); len(c.Copies) > 1 {
			others = append(others, sweepStep{Card: c.Request, Copies: true})
		}
	}
	return append(threads, others...)
}

// addToPlan adds steps, the most recently used conversations first, and starts the next one.
// The plan then covers the gaps up to the given one. It reports whether there is nothing to do.
//
// What an unfinished sweep has left takes turns with what it has read and must now read again.
// So gap after gap keeps neither the busiest conversations nor the quietest waiting.
func addToPlan(tx *store.Tx, steps []sweepStep, s survey, gap int) (over bool) {
	slices.SortStableFunc(steps, func(a, b sweepStep) int { return s.used[b.At.Channel].Compare(s.used[a.At.Channel]) })
	var left, fresh, plan []sweepStep
	places := map[stepTarget]int{}
	for _, p := range plannedSteps.Scan(tx, store.Range{}) {
		plannedSteps.Delete(tx, p)
		places[p.target()], left = len(left), append(left, p.sweepStep)
	}
	for _, step := range steps {
		if i, planned := places[step.target()]; planned {
			left[i].merge(step)
		} else {
			fresh = append(fresh, step)
		}
	}
	for i := range max(len(left), len(fresh)) {
		for _, list := range [][]sweepStep{left, fresh} {
			if i < len(list) {
				plan = append(plan, list[i])
			}
		}
	}
	slices.SortStableFunc(plan, func(a, b sweepStep) int { return cmp.Compare(a.stage(), b.stage()) })
	for i, step := range plan {
		plannedSteps.Put(tx, plannedStep{i, step})
	}
	state := readCatchUpState(tx)
	state.Covered, state.Plans = max(state.Covered, gap), state.Plans+1
	catchUpStates.Put(tx, state)
	return sweepJob{Plan: state.Plans}.start(tx)
}
