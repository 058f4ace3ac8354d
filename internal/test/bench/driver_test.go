package bench

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

const (
	channels = 256
	// Seeded tickets are numbered from here, clear of the sample ones.
	firstTicket = 1000
)

// A driver has a ticket's priority raised for each approval, each in a new thread.
type driver struct {
	*rig.Rig
	begun atomic.Int64
	// spread is how many of the channels it uses.
	spread int
}

// An approval is how long one took at each step.
type approval struct {
	mentionAck, toCard, clickAck, toSettled time.Duration
}

func channelID(n int) string { return fmt.Sprintf("C0BENCH%03d", n%channels) }

func newDriver(t testing.TB, tickets int) *driver {
	return newDriverWith(t, tickets, rig.Options{Binary: !*inProcess})
}

func newDriverWith(t testing.TB, tickets int, opts rig.Options) *driver {
	// A stop must let the last job record that it is done, or the store would not be at rest.
	opts.Stopped, opts.Drain = true, time.Minute
	opts.Workspace = func(c *slacksim.Config) {
		for n := range channels {
			c.Channels = append(c.Channels, slacksim.Channel{ID: channelID(n), Name: fmt.Sprint("bench-", n)})
		}
		c.AckTimeout = time.Minute // a slow acknowledgement is a figure to report
	}
	r := rig.New(t, opts)
	if !rig.OnPostgres {
		require.Equal(t, "wal", r.Value("PRAGMA journal_mode"))
	}
	r.Exec(fmt.Sprintf(`
		WITH RECURSIVE numbers(n) AS (SELECT %d UNION ALL SELECT n + 1 FROM numbers WHERE n < %d)
		INSERT INTO tickets (id, subject, description, priority) SELECT 'TKT-' || n, 'Benchmark', '', 'low' FROM numbers`,
		firstTicket, firstTicket+tickets-1))
	r.Start()
	return &driver{Rig: r, spread: channels}
}

// ask returns once the next ticket's card is there.
func (d *driver) ask(ctx context.Context) (card slacksim.Message, a approval, err error) {
	n := int(d.begun.Add(1)) - 1
	text := d.Mention(fmt.Sprintf("set_priority ticket_id=TKT-%d priority=high", firstTicket+n))
	start := time.Now()
	root, err := d.Sim.Say(ctx, slacksim.Post{User: rig.Support1, Channel: channelID(n % d.spread), Text: text})
	if err != nil {
		return card, a, err
	}
	a.mentionAck = time.Since(start)
	card, err = d.Sim.Wait(ctx, root.Channel, root.TS, func(m slacksim.Message) bool { return m.Metadata.EventType == rig.Card })
	a.toCard = time.Since(start)
	return card, a, err
}

// approve goes through a whole approval: ask, card, click, write, reply.
func (d *driver) approve(ctx context.Context, pause time.Duration) (approval, error) {
	time.Sleep(pause)
	card, a, err := d.ask(ctx)
	if err != nil {
		return a, err
	}

	time.Sleep(pause)
	start := time.Now()
	if err := d.Sim.Click(ctx, rig.Lead2, card, "Approve"); err != nil {
		return a, err
	}
	a.clickAck = time.Since(start)
	if _, err := d.Sim.Wait(ctx, card.Channel, card.ThreadTS, rig.Is(rig.Card, "Applied", "Approved by lead2")); err != nil {
		return a, err
	}
	a.toSettled = time.Since(start)

	_, err = d.Sim.Wait(ctx, card.Channel, card.ThreadTS, rig.Is(rig.Agent, "was applied"))
	return a, err
}

func (d *driver) oneAtATime(ctx context.Context, count int, pause time.Duration) (_ []approval, err error) {
	done := make([]approval, count)
	for i := range done {
		if done[i], err = d.approve(ctx, pause); err != nil {
			return nil, err
		}
	}
	return done, nil
}

func (d *driver) together(ctx context.Context, count, atOnce int) ([]approval, error) {
	done := make([]approval, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() (err error) {
			done[i], err = d.approve(ctx, 0)
			return err
		})
	}
	cut := ctx.Err() // Wait cancels ctx
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return done, cut
}

// verify counts what the approvals left in the helpdesk and in the audit log.
func (d *driver) verify(t testing.TB, count int) {
	require.Equal(t, strconv.Itoa(count), d.Value("SELECT count(*) FROM tickets WHERE subject = 'Benchmark' AND priority = 'high'"))
	require.Equal(t, strconv.Itoa(count), d.Value("SELECT count(*) FROM countersign_applied"))
	require.Equal(t, count, len(d.Audit("applied")))
}
