//go:build integration

package proof

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

var kills = flag.Int("kills", 5, "how often to kill the built program")

const (
	desks = 8 // errands at once, each with a payee of its own
	// errandPatience outlasts many lives, as an errand may be unlucky in several.
	errandPatience = 3 * time.Minute
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func TestKilledUnderLoad(t *testing.T) {
	t.Parallel()
	l := &load{world: newWorld(t, setup{binary: true}), endings: endings{}}
	ctx, abandon := context.WithCancel(t.Context())
	var people sync.WaitGroup
	defer people.Wait()
	defer abandon()
	for desk := range desks {
		people.Go(func() {
			for !l.closing.Load() && ctx.Err() == nil {
				if err := l.errand(ctx, desk); err != nil && ctx.Err() == nil {
					t.Error(err)
					abandon()
				}
			}
		})
	}
	for kill := range *kills {
		l.awaitProgress(rand.IntN(40))
		require.NoError(t, ctx.Err())
		l.restart()
		// A job that is running at four crashes in a row is set aside, which other tests show.
		if restarted := time.Now(); kill%3 == 2 {
			require.Eventually(t, func() bool { return l.noJobOlderThan(time.Since(restarted)) }, errandPatience, 10*time.Millisecond)
		}
	}
	l.closing.Store(true)
	people.Wait()
	require.NoError(t, ctx.Err())
	require.Eventually(t, func() bool { return l.noJobOlderThan(0) }, errandPatience, 20*time.Millisecond) // a gauge has no event to wait for

	found, states := l.judge(), map[string]int{}
	for a, want := range l.endings {
		d := found.byRef[a.Ref]
		if a.action == cheque && strings.Contains(d.events(), "unknown") {
			_, want = l.finding(a)
		} else if followsFailedCall(a, found) {
			want = "skipped"
		}
		assert.Equal(t, want, d.state(), "G7: the end of %s", a.Ref)
		states[want]++
	}
	t.Logf("%d kills, %d payments %v, %d plans, %d deliveries repeated, %d unknown outcomes resolved",
		*kills, len(l.endings), states, l.plans.Load(), l.repeats.Load(), l.resolved.Load())
	assert.Positive(t, states["applied"])
}

// A load is people who run errands until closing time.
type load struct {
	*world
	endings                  endings
	closing                  atomic.Bool
	plans, repeats, resolved atomic.Int64
}

// awaitProgress times a kill by the work that gets done, so that it lands in the midst of
// some on a machine of any speed.
func (l *load) awaitProgress(changes int) {
	ctx := l.Context()
	revision, err := l.Sim.Watch(ctx, 0)
	for ; err == nil && changes > 0; changes-- {
		revision, err = l.Sim.Watch(ctx, revision)
	}
	require.NoError(l.t, err, "the work has come to a halt")
	time.Sleep(rand.N(5 * time.Millisecond)) // or every kill would just follow a message
}

// awaitBot returns once a bot takes deliveries.
func (l *load) awaitBot(ctx context.Context) func() {
	return func() {
		l.repeats.Add(1)
		for door := l.wire.door.Load(); door.dead() && ctx.Err() == nil; door = l.wire.door.Load() {
			select {
			case <-door.replaced:
			case <-ctx.Done():
			}
		}
	}
}

func (l *load) errand(ctx context.Context, desk int) error {
	ctx, cancel := context.WithTimeout(ctx, errandPatience)
	defer cancel()
	if rand.IntN(4) == 0 {
		return l.planErrand(ctx, desk)
	}
	a := &ask{user: rig.Support1, action: anyOf(pay, pay, wired, cheque), order: order{Payee: desk, Amount: anyOf(small, medium, medium, large)}}
	if _, err := l.submit(ctx, a, l.awaitBot(ctx)); err != nil {
		return fmt.Errorf("asking for %s: %w", a.Ref, err)
	}
	want, err := "applied", error(nil)
	if a.Amount != small {
		want = anyOf("applied", "applied", "applied", "denied", "stale")
		err = l.decide(ctx, a, want)
	}
	l.mu.Lock()
	l.endings[a] = want
	l.mu.Unlock()
	if err == nil {
		err = l.awaitReport(ctx, a)
	}
	if err != nil {
		return fmt.Errorf("G7: %s, to be %s: %w", a.text(), want, err)
	}
	return nil
}

func (l *load) decide(ctx context.Context, a *ask, want string) error {
	card, err := l.Sim.Wait(ctx, rig.Channel, a.root, asksForApproval)
	if err != nil {
		return err
	}
	switch want {
	case "denied":
		return l.press(ctx, rig.Finance1, card, "deny", l.awaitBot(ctx))
	case "partial":
		_, err = l.say(ctx, rig.Finance1, a.root, l.decisionText(rig.Finance1, subject(card), "leave_out", "3"), l.awaitBot(ctx))
	case "stale": // by three, as policy refuses every third version
		err = errors.Join(l.moveFacts(a.Payee), l.moveFacts(a.Payee), l.moveFacts(a.Payee))
	}
	if a.Amount == large {
		err = errors.Join(err, l.press(ctx, rig.Finance2, card, "approve", l.awaitBot(ctx)))
	}
	return errors.Join(err, l.press(ctx, rig.Finance1, card, "approve", l.awaitBot(ctx)))
}

// awaitReport waits for the agent's word on the outcome, and has an unknown one recorded.
func (l *load) awaitReport(ctx context.Context, a *ask) error {
	report, err := l.Sim.Wait(ctx, rig.Channel, a.root, func(m slacksim.Message) bool {
		return slices.ContainsFunc(outcomes, func(outcome string) bool { return rig.Is(rig.Agent, wording[outcome].agent)(m) })
	})
	if err != nil || !strings.Contains(report.PlainText(), wording["unknown"].agent) {
		return err
	}
	card, err := l.Sim.Wait(ctx, rig.Channel, a.root, rig.Is(rig.Card, wording["unknown"].server))
	if err != nil {
		return err
	}
	l.resolved.Add(1)
	choice, _ := l.finding(a)
	return l.press(ctx, rig.Lead1, card, choice, l.awaitBot(ctx))
}

func (l *load) noJobOlderThan(limit time.Duration) bool {
	_, page := l.Bot.Get("/metrics")
	queues := 0
	for line := range strings.Lines(page) {
		if strings.HasPrefix(line, "countersign_queue_age_seconds{") {
			_, figure, _ := strings.Cut(strings.TrimSpace(line), "} ")
			age, err := strconv.ParseFloat(figure, 64)
			if queues++; err != nil || age > limit.Seconds() {
				return false
			}
		}
	}
	return queues > 0
}

func anyOf[T any](choices ...T) T { return choices[rand.IntN(len(choices))] }
