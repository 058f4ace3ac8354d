package bot

import (
	"slices"
	"time"
)

const (
	// For spacedFor after a 429, and while any call is waiting, calls start at least minGap
	// apart. They then reach Slack in order, and the next 429 stops most of them in time.
	spacedFor = 15 * time.Second
	minGap    = 100 * time.Millisecond
	// A replica keeps to the share that it had at a 429 for shareLife, and then tries for more.
	shareLife = 5 * time.Minute
	// Copies wait for a lull this long in the edits that people are looking at. One click
	// often follows another, and a call that has been spent cannot be taken back.
	lull = 3 * time.Second
	// A priority that has had no turn for maxPassedOver gets the next one.
	maxPassedOver = 30 * time.Second
)

// An allowance is what this replica knows of one of Slack's rate limits. It says when a
// call may start.
//
// Slack may allow more than a tier, and other replicas spend the same limit, so only a 429
// says for certain that it is used up. Urgent calls therefore go until they meet one. The
// others stop early, to leave room for them.
type allowance struct {
	tier    tier
	started []time.Time // the newest calls that Slack did not refuse, oldest first
	opens   time.Time   // the end of the last Retry-After
	spaced  time.Time   // until when calls are spaced
	share   int         // how many calls of its tier this replica had made at the last 429

	waiting []*waiter // in order of arrival
	served  map[priority]time.Time
	timer   *time.Timer
}

// A waiter is a call that waits for its turn.
type waiter struct {
	priority priority
	since    time.Time
	deadline time.Time  // zero for none
	turn     chan error // receives once, when the waiter leaves the queue
}

// below returns when fewer than n calls will have started within the tier's period.
func (a *allowance) below(n int) time.Time {
	if len(a.started) < n {
		return time.Time{}
	}
	return a.started[len(a.started)-n].Add(a.tier.per)
}

// after returns the time that is gap after the last call.
func (a *allowance) after(gap time.Duration) time.Time {
	if len(a.started) == 0 {
		return time.Time{}
	}
	return a.started[len(a.started)-1].Add(gap)
}

// nextCall returns when the most urgent call may start.
func (a *allowance) nextCall(now time.Time) time.Time {
	if now.After(a.spaced) {
		return a.opens
	}
	atTiersRate := a.after(a.tier.per / time.Duration(a.tier.calls))
	return later(a.opens, later(a.after(minGap), earlier(a.below(a.tier.calls), atTiersRate)))
}

// roomFor returns when a call of priority p, asked for at since, would leave enough for more urgent ones.
// Unless the limits are known to be enforced, only drafts are held back, since nothing waits for them.
//
// Of 50 edits a minute, a thread's card waits once 40 are used, and copies and drafts once 26 are.
// So a backlog of 625 copies takes about 25 minutes. Drafts get 10 edits at once, then one every
// 3 seconds. Each replica counts only its own calls.
func (a *allowance) roomFor(p priority, since time.Time, enforced bool, now time.Time) time.Time {
	share := a.tier.calls
	if now.Before(a.opens.Add(shareLife)) {
		share = a.share
	}
	switch {
	case a.tier.calls == 1: // there is nothing to divide
	case p == forDraft: // a few at once, and then evenly
		evenly := a.after(a.tier.per * 5 / time.Duration(2*share))
		return later(a.below(share/2+1), earlier(a.below(share/5), evenly))
	case p == forOtherCopy && enforced: // one card and all of its copies just fit
		busy := later(since, later(a.served[forPressedCard], a.served[forThread]))
		return later(a.below(share/2+1), busy.Add(lull))
	case p == forThread && enforced:
		return a.below(a.tier.calls * 4 / 5)
	}
	return time.Time{}
}

// next returns the waiter whose turn it is now, or else when to look again.
func (a *allowance) next(enforced bool, now time.Time) (chosen *waiter, again time.Time) {
	if at := a.nextCall(now); at.After(now) {
		return nil, at
	}
	again = now.Add(maxPassedOver)
	for _, w := range a.waiting {
		overdue := later(w.since, a.served[w.priority]).Add(maxPassedOver)
		if !overdue.After(now) {
			return w, now
		}
		if room := a.roomFor(w.priority, w.since, enforced, now); room.After(now) {
			again = earlier(again, earlier(room, overdue))
		} else if chosen == nil || w.priority > chosen.priority {
			chosen = w
		}
	}
	return chosen, again
}

// isFree reports whether a call of priority p may start now, and would overtake none that it should not.
func (a *allowance) isFree(p priority, enforced bool, now time.Time) bool {
	return !later(a.nextCall(now), a.roomFor(p, now, enforced, now)).After(now) &&
		!slices.ContainsFunc(a.waiting, func(w *waiter) bool { return w.priority >= p })
}

func (a *allowance) spend(p priority, now time.Time) {
	// More than the tier are kept, since some may yet be refused.
	a.started = append(a.started[max(0, len(a.started)-2*a.tier.calls):], now)
	a.served[p] = now
	if len(a.waiting) > 0 && now.Before(a.spaced) {
		a.spaced = later(a.spaced, now.Add(spacedFor))
	}
}

// refuse takes note of a 429.
func (a *allowance) refuse(retryAfter time.Duration, now time.Time) {
	a.started = a.started[:max(0, len(a.started)-1)]
	a.opens = later(a.opens, now.Add(retryAfter))
	a.spaced = a.opens.Add(spacedFor)
	for a.share = a.tier.calls; a.share > a.tier.calls/4 && !a.below(a.share).After(now); {
		a.share--
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
