//go:build integration

package replicas

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// An errand is one refund, from the mention to the decision.
type errand struct {
	n      int
	want   approvals.State
	root   slacksim.Message
	clicks int
}

// A load is people running errands. They repeat what was not acknowledged, and
// nothing that was.
type load struct {
	*cluster
	errands []errand
	desks   chan struct{}
	running sync.WaitGroup

	underWay, decided, repeats atomic.Int64
}

func (c *cluster) newLoad(errands, atOnce int) *load {
	c.seed(errands)
	l := &load{cluster: c, desks: make(chan struct{}, atOnce)}
	for n := range errands {
		want := approvals.Applied
		switch n % 12 {
		case 3:
			want = approvals.Denied
		case 7:
			want = approvals.Stale
		}
		l.errands = append(l.errands, errand{n: n, want: want})
	}
	c.t.Cleanup(l.running.Wait)
	return l
}

// release lets some errands start, each as soon as a desk is free.
func (l *load) release(from, to int) {
	for i := from; i < to; i++ {
		l.running.Go(func() {
			l.desks <- struct{}{}
			defer func() { <-l.desks }()
			l.underWay.Add(1)
			defer l.underWay.Add(-1)

			ctx, cancel := context.WithTimeout(l.t.Context(), patience)
			defer cancel()
			if err := l.run(ctx, &l.errands[i]); l.t.Context().Err() == nil {
				assert.NoError(l.t, err, ticket(i))
			}
			l.decided.Add(1)
		})
	}
}

func (l *load) run(ctx context.Context, e *errand) (err error) {
	e.root, err = l.Sim.Say(ctx, slacksim.Post{User: rig.Support1, Channel: rig.Channel, Text: l.Mention(refund(e.n))})
	if errors.Is(err, slacksim.ErrNotAcknowledged) {
		err = l.insist(ctx, func() error { return l.Sim.Redeliver(ctx, e.root) })
	}
	if err != nil {
		return fmt.Errorf("the mention: %w", err)
	}
	card, err := l.Sim.Wait(ctx, rig.Channel, e.root.TS, rig.Is(rig.Card))
	if err != nil {
		return fmt.Errorf("the card: %w", err)
	}
	button := "Approve"
	switch e.want {
	case approvals.Denied:
		button = "Deny"
	case approvals.Stale:
		err = l.insist(ctx, func() error {
			_, err := l.DB.ExecContext(ctx, `UPDATE orders SET total_cents = 80000 WHERE id = $1`, order(e.n))
			return err
		})
	}
	return errors.Join(err, l.insist(ctx, func() error {
		e.clicks++
		return l.Sim.Click(ctx, rig.Finance1, card, button)
	}))
}

func (l *load) insist(ctx context.Context, try func() error) error {
	for hesitation := time.Tick(200 * time.Millisecond); ; <-hesitation {
		if err := try(); err == nil || ctx.Err() != nil {
			return err
		}
		l.repeats.Add(1)
	}
}
