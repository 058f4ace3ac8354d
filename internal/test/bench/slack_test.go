package bench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	cardTripsTarget  = 1.15 // one round trip, and the bot's own work
	clickTripsTarget = 2.2
	callsTarget      = 4
	waitTarget       = 2 * time.Second
)

// A slackPlan bounds a run against a stand-in that is as far away and as strict as Slack.
type slackPlan struct {
	latency time.Duration
	limited bool
	// rest keeps two posts in a channel from meeting its limit, where that is not the subject.
	rest time.Duration

	approvals         int // for the round trips
	requests, copies  int
	newCards, redraws int
	channels, dms     int
	// patience ends a wait whose figure is then reported as missed.
	patience time.Duration
}

func BenchmarkWithSlacksLimits(b *testing.B) {
	for b.Loop() {
		fmt.Println(measureWithSlack(b, slackPlan{
			latency: 150 * time.Millisecond, limited: true, rest: 1100 * time.Millisecond,
			approvals: 11, requests: 25, copies: 25, newCards: 5, redraws: 15, channels: 500, dms: 1000, patience: 2 * time.Minute,
		}))
	}
}

func TestASmallRunWithSlackDoesItsWork(t *testing.T) {
	figures := measureWithSlack(t, slackPlan{
		latency: time.Millisecond, approvals: 1, requests: 2, copies: 3, newCards: 1, redraws: 1, channels: 2, dms: 2, patience: time.Minute,
	})
	assert.Len(t, figures.rows, 12)
	assert.NotContains(t, figures.String(), "more than")
}

func measureWithSlack(t testing.TB, p slackPlan) *table {
	all := &table{}
	p.roundTrips(t, all)
	// These mostly wait, so they run side by side, each with its own bot and workspace.
	parts := []func(testing.TB, *table){p.pressedInThreads, p.pressedInCopies, p.behindDrafts, p.catchingUp}
	tables := make([]table, len(parts))
	var running sync.WaitGroup
	for i, part := range parts {
		running.Go(func() { part(t, &tables[i]) })
	}
	running.Wait()
	for _, part := range tables {
		all.rows = append(all.rows, part.rows...)
	}
	return all
}

// start returns a running bot whose helpdesk has enough tickets for any part.
func (p slackPlan) start(t testing.TB, opts rig.Options) *rig.Rig {
	adjust := opts.Workspace
	opts.Binary, opts.Workspace = !*inProcess, func(c *slacksim.Config) {
		c.Latency, c.RateLimits, c.PageSize = p.latency, p.limited, 200
		if p.limited {
			c.PostInterval = time.Second
		}
		if adjust != nil {
			adjust(c)
		}
	}
	r := rig.New(t, opts)
	for n := range 1 + p.approvals + p.requests + p.newCards + p.redraws {
		r.Exec(fmt.Sprintf("INSERT INTO tickets (id, subject, description, priority) VALUES ('%s', 'Benchmark', '', 'low')", ticket(n)))
	}
	return r
}

func ticket(n int) string { return fmt.Sprint("TKT-", firstTicket+n) }

func askToRaise(r *rig.Rig, n int) *rig.Thread {
	return r.Ask(rig.Support1, "set_priority ticket_id="+ticket(n)+" priority=high")
}

// A wait is how long something took, or how long it was waited for in vain.
type wait struct {
	took   time.Duration
	gaveUp bool
}

func (w wait) String() string {
	if w.gaveUp {
		return fmt.Sprintf("more than %.0f s", w.took.Seconds())
	}
	return fmt.Sprintf("%.2f s", w.took.Seconds())
}

func (w wait) orLonger(other wait) wait {
	if other.took > w.took {
		return other
	}
	return w
}

func (w wait) check(t *table, measure string) {
	t.check(measure, w.String(), fmt.Sprintf("under %.0f s", waitTarget.Seconds()), !w.gaveUp && w.took < waitTarget)
}

// await waits for a message that matches in the thread of m, and counts from start.
func (p slackPlan) await(r *rig.Rig, start time.Time, m slacksim.Message, match func(slacksim.Message) bool) wait {
	ctx, cancel := context.WithDeadline(context.Background(), start.Add(p.patience))
	defer cancel()
	_, err := r.Sim.Wait(ctx, m.Channel, m.Root(), match)
	return wait{p.withAnswer(time.Since(start)), err != nil}
}

func (p slackPlan) roundTrips(t testing.TB, figures *table) {
	r := p.start(t, rig.Options{})
	defer r.Bot.Stop()
	var (
		took   latencies
		before map[string]int
	)
	for n := range 1 + p.approvals {
		var a approval
		start := time.Now()
		thread := askToRaise(r, n)
		card := thread.Wait(rig.Card)
		a.toCard = time.Since(start)
		time.Sleep(p.rest)

		start = time.Now()
		r.Click(rig.Lead2, card, "Approve")
		thread.Wait(rig.Card, "Applied")
		a.toSettled = time.Since(start)
		thread.Wait(rig.Agent, "was applied")
		time.Sleep(p.rest)

		if n == 0 { // the first has the sender and the channel looked up
			before = r.Sim.AllCalls()
		} else {
			took.add(a)
		}
	}
	trips := func(measure string, s samples, target float64) {
		median := p.withAnswer(s.percentile(50))
		n := median.Seconds() / p.latency.Seconds()
		figures.check(measure, fmt.Sprintf("%s (%.2f round trips)", ms(median), n), fmt.Sprint(target, " round trips"), n <= target)
	}
	trips(fmt.Sprintf("Slack %v away: mention to card, median", p.latency), took.toCard, cardTripsTarget)
	trips(fmt.Sprintf("Slack %v away: click to settled card, median", p.latency), took.toSettled, clickTripsTarget)

	calls, total, each := r.Sim.AllCalls(), 0, []string{}
	for _, method := range slices.Sorted(maps.Keys(calls)) {
		if n := calls[method] - before[method]; n > 0 {
			total, each = total+n, append(each, fmt.Sprintf("%.3g %s", float64(n)/float64(p.approvals), method))
		}
	}
	require.Positive(t, total)
	figures.check("Slack calls for one approval", fmt.Sprintf("%.3g: %s", float64(total)/float64(p.approvals), strings.Join(each, ", ")),
		fmt.Sprint(callsTarget), total <= callsTarget*p.approvals)
}

// withAnswer adds the round trip of the call that showed a message. The stand-in shows it
// as the call arrives, and takes all of its latency afterwards.
func (p slackPlan) withAnswer(shown time.Duration) time.Duration { return shown + p.latency }
