package proof

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// Whoever may decide anything, most of the time.
var likelyDeciders = slices.Concat(slices.Repeat([]string{rig.Finance1, rig.Lead1}, 8), everyone)

// drawPlan has few steps that policy denies, since one is enough to refuse a plan.
func drawPlan(t *rapid.T, amounts ...int) *ask {
	items := make([][]*ask, pick(t, "items", 1, 2, 2, 3))
	for i := range items {
		for range pick(t, "steps", 1, 2, 2, 3) {
			s := step(pick(t, "action", pay, pay, pay, wired), pick(t, "amount", append(slices.Repeat(amounts, 8), excessive)...))
			s.Payee, items[i] = pick(t, "payee", 0, 1, 2), append(items[i], s)
		}
	}
	return newPlan(items...)
}

func (g *game) plan(t *rapid.T) { g.speak(t, drawPlan(t, small, small, medium, medium, large)) }

// laterPlan keeps its time clear of the clock's jumps. The latest is past the expiry of a card.
func (g *game) laterPlan(t *rapid.T) {
	plan, m := drawPlan(t, small, small, small, medium), g.reference
	plan.notBefore = m.began.Add(m.now + time.Duration(pick(t, "minutes", 20, 20, 60, 60, 140))*time.Minute)
	g.speak(t, plan)
}

func (g *game) wireMessage(t *rapid.T) {
	g.speak(t, &ask{action: wired, order: order{Amount: pick(t, "amount", medium, large)}})
}

func (g *game) leaveOut(t *rapid.T) {
	if g.reference.count((*request).isPlan) == 0 {
		g.plan(t)
		return
	}
	plan, user := g.pickRequest(t, (*request).isPlan), pick(t, "decider", likelyDeciders...)
	item := die.Draw(t, "item") % len(plan.items)
	t.Log(user, "leaves out item", item+1, "of", plan.Ref)
	g.said = append(g.said, g.typeDecision(user, plan.talk.root, g.ids[plan.Ref], "leave_out", fmt.Sprint(item+1)))
	g.reference.decidePlan(directory[user], plan, "leave_out", plan.items[item])
}

// suggest keeps chains short, or the agent would use up the turns that it gets without a message.
func (g *game) suggest(t *rapid.T) {
	fit := func(r *request) bool { return !r.isPlan() && r.suggested < 2 }
	if g.reference.count(fit) == 0 {
		g.message(t)
		return
	}
	r, user := g.pickRequest(t, fit), pick(t, "decider", likelyDeciders...)
	original := g.asks[slices.IndexFunc(g.asks, func(a *ask) bool { return a.Ref == r.Ref })]
	values := g.followUp(original, r.action, pick(t, "amount", small, medium, medium, medium, large, large, excessive))
	t.Log(user, "suggests", values.changes(), "for", r.Ref)
	g.said = append(g.said, g.typeDecision(user, r.talk.root, g.ids[r.Ref], "suggest", values.changes()))
	g.reference.suggest(directory[user], r, values)
}

func (g *game) accept(t *rapid.T) {
	offers := recent(those(g.reference.requests, func(r *request) bool { return r.suggestion != nil }), 2)
	if len(offers) == 0 {
		g.suggest(t)
		return
	}
	r, user := pick(t, "request", slices.Concat(offers, recent(offers, 1), recent(offers, 1))...), pick(t, "asker", askers...)
	t.Log(user, "accepts the suggestion for", r.Ref)
	g.said = append(g.said, g.typeDecision(user, r.talk.root, g.ids[r.Ref], "accept"))
	g.reference.accept(directory[user], r)
}
