//go:build integration

package proof

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// planErrand has a transaction, an item that spans both targets, and one that may be left out.
func (l *load) planErrand(ctx context.Context, desk int) error {
	plan := newPlan(
		[]*ask{step(pay, medium), step(pay, small), step(pay, medium)},
		[]*ask{step(pay, small), step(anyOf(wired, cheque), medium), step(pay, medium)},
		[]*ask{step(wired, medium)},
	)
	for _, part := range append(plan.steps(), plan) {
		part.user, part.Payee = rig.Support1, desk
	}
	if _, err := l.submit(ctx, plan, l.awaitBot(ctx)); err != nil {
		return fmt.Errorf("asking for %s: %w", plan.Ref, err)
	}
	want, ends := anyOf("applied", "applied", "partial", "denied", "stale"), endings{}
	for _, item := range plan.items {
		for i, step := range item {
			if ends[step] = want; want == "partial" {
				ends[step] = "applied"
			} else if want == "stale" && i > 0 {
				ends[step] = "skipped"
			}
		}
	}
	if want == "partial" {
		ends[plan.items[2][0]] = "left_out"
	}
	l.mu.Lock()
	maps.Copy(l.endings, ends)
	l.mu.Unlock()
	l.plans.Add(1)
	err := l.decide(ctx, plan, want)
	if err == nil {
		err = l.awaitPlan(ctx, plan)
	}
	if err != nil {
		return fmt.Errorf("G7: %s, to be %s: %w", plan.Ref, want, err)
	}
	return nil
}

// awaitPlan waits for the agent's word on a plan, which an unknown outcome holds back until it is recorded.
func (l *load) awaitPlan(ctx context.Context, plan *ask) error {
	m, err := l.Sim.Wait(ctx, rig.Channel, plan.root, func(m slacksim.Message) bool {
		return reportsPlan(m) || slices.Contains(m.Buttons(), buttons["was_applied"])
	})
	if err != nil || reportsPlan(m) {
		return err
	}
	l.resolved.Add(1)
	choice, _ := l.finding(plan.items[1][1])
	if err := l.press(ctx, rig.Lead1, m, choice, l.awaitBot(ctx)); err != nil {
		return err
	}
	_, err = l.Sim.Wait(ctx, rig.Channel, plan.root, reportsPlan)
	return err
}

// followsFailedCall reports whether a comes after a call that a kill kept from the bank.
func followsFailedCall(a *ask, e evidence) bool {
	return a.plan != nil && a == a.plan.items[1][2] && e.byRef[a.plan.items[1][1].Ref].state() == "failed"
}
