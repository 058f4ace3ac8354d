package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

// directory is the configuration's, stated again.
var directory = map[string]string{
	rig.Support1: "support1", rig.Support2: "support2", rig.Lead1: "lead1", rig.Lead1Alt: "lead1",
	rig.Finance1: "finance1", rig.Finance2: "finance2",
}

// An ask is one message that asks for a payment or a plan, or a payment that is part of one.
type ask struct {
	order
	action, user string
	root         string // of its thread; empty to begin one
	unheard      bool   // its sender has no standing

	items     [][]*ask  // of a plan
	notBefore time.Time // of a plan
	plan      *ask      // of a step
	follows   *ask      // of what a suggestion or an undo would propose
}

func (a *ask) text() string {
	if a.isPlan() {
		return a.planText()
	}
	return fmt.Sprintf("%s ref=%s payee=%d amount=%d", a.action, a.Ref, a.Payee, a.Amount)
}

type decision struct{ account, request, choice string }

// tries bound how often the bot may have heard of a decision.
type tries struct{ made, acknowledged int }

// buttons are how each choice's label begins.
var buttons = map[string]string{
	"approve": "Approve", "grant": "Approve and", "deny": "Deny", "was_applied": "It was applied", "was_not_applied": "It was not applied",
}

// say posts a message and, as Slack does, sends it again until it is acknowledged.
func (w *world) say(ctx context.Context, user, root, text string, wait func()) (slacksim.Message, error) {
	m, err := w.Sim.Say(ctx, slacksim.Post{User: user, Channel: rig.Channel, Thread: root, Text: w.Mention(text)})
	for errors.Is(err, slacksim.ErrNotAcknowledged) && ctx.Err() == nil {
		wait()
		err = w.Sim.Redeliver(ctx, m)
	}
	return m, err
}

// enter gives a and its steps their refs.
func (w *world) enter(a *ask) *ask {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, part := range append(a.steps(), a) {
		w.asks = append(w.asks, part)
		part.Ref = fmt.Sprintf("REF-%07d", len(w.asks))
	}
	if a.isPlan() {
		a.Ref = planRef(a.items[0][0].Ref)
	}
	return a
}

func (w *world) submit(ctx context.Context, a *ask, wait func()) (slacksim.Message, error) {
	m, err := w.say(ctx, a.user, a.root, w.enter(a).text(), wait)
	for _, part := range append(a.steps(), a) {
		part.root, part.user = m.Root(), a.user
	}
	return m, err
}

// press presses a button again for as long as Slack shows that it did not get through.
func (w *world) press(ctx context.Context, user string, card slacksim.Message, choice string, wait func()) error {
	labels := card.Buttons()
	i := slices.IndexFunc(labels, func(label string) bool { return strings.HasPrefix(label, buttons[choice]) })
	if i < 0 {
		return fmt.Errorf("no button to %s on %v", choice, card)
	}
	for ; ; wait() {
		err := w.Sim.Click(ctx, user, card, labels[i])
		w.tried(decision{user, subject(card), choice}, err == nil)
		if !errors.Is(err, slacksim.ErrNotAcknowledged) || ctx.Err() != nil {
			return err
		}
	}
}

func (w *world) tried(d decision, acknowledged bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.decisions[d] == nil {
		w.decisions[d] = &tries{}
	}
	if w.decisions[d].made++; acknowledged {
		w.decisions[d].acknowledged++
	}
}

// act has a person do one thing, and lets the bot come to rest.
func (w *world) act(do func(context.Context) error) {
	w.wire.trap.nextAct()
	require.NoError(w.t, do(w.Context()))
	w.settle()
}

func (w *world) ask(a *ask) (m slacksim.Message) {
	w.act(func(ctx context.Context) (err error) { m, err = w.submit(ctx, a, w.settle); return err })
	return m
}

func (w *world) tell(user, root, text string) (m slacksim.Message) {
	w.act(func(ctx context.Context) (err error) { m, err = w.say(ctx, user, root, text, w.settle); return err })
	return m
}

func (w *world) click(user string, card slacksim.Message, choice string) {
	w.act(func(ctx context.Context) error { return w.press(ctx, user, card, choice, w.settle) })
}

func (w *world) typeDecision(user, root, request, choice string, words ...string) slacksim.Message {
	return w.tell(user, root, w.decisionText(user, request, choice, words...))
}

// decisionText is for a decision that is then said until it is acknowledged.
func (w *world) decisionText(user, request, choice string, words ...string) string {
	w.tried(decision{user, request, choice}, true)
	return strings.Join(append([]string{strings.ReplaceAll(choice, "_", " "), request}, words...), " ")
}

// shown returns the bot's messages of one kind in a's thread that have all of texts.
func (w *world) shown(a *ask, kind string, texts ...string) []slacksim.Message {
	matches := rig.Is(kind, texts...)
	return slices.DeleteFunc(w.Sim.Thread(rig.Channel, a.root), func(m slacksim.Message) bool { return !matches(m) })
}

// cardsOf returns the card of a plan only while that asks for approval, since it need not repeat its steps.
func (w *world) cardsOf(a *ask) []slacksim.Message {
	if !a.isPlan() {
		return w.shown(a, rig.Card, a.Ref)
	}
	return slices.DeleteFunc(w.shown(a, rig.Card), func(m slacksim.Message) bool { return !asksForApproval(m) })
}

func (w *world) card(a *ask) slacksim.Message {
	cards := w.cardsOf(a)
	require.Len(w.t, cards, 1, "G7: cards for %s in %v", a.Ref, w.Sim.Thread(rig.Channel, a.root))
	return cards[0]
}

// subject is the request that a card or a notice is about.
func subject(m slacksim.Message) string {
	_, id, _ := strings.Cut(m.Text, "(request ")
	return strings.TrimSuffix(id, ")")
}
