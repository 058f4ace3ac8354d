package proof

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func asksForApproval(m slacksim.Message) bool { return slices.Contains(m.Buttons(), "Approve") }

// judgePlanCard expects the server's last word on a plan to name just the steps that the targets show.
func (w *world) judgePlanCard(plan *dossier, steps []*dossier) {
	t, word := w.t, slices.Concat(plan.notices, plan.cards)
	if plan.story[0].Event == "proposed" {
		require.NotEmpty(t, plan.cards, "G7: the card of %s", plan.Ref)
	} else {
		assert.Empty(t, plan.cards, "G13: a card for %s, which nobody decides", plan.Ref)
	}
	var open []string
	for _, card := range plan.cards {
		if asksForApproval(card) {
			open = append(open, card.TS)
		}
	}
	if plan.unfinished() {
		assert.LessOrEqual(t, len(open), 1, "G7: the cards of %s", plan.Ref)
		if len(plan.cards) > 0 {
			w.judgeStepsShown(plan, steps)
		}
		return
	}
	assert.Empty(t, open, "G7: %s is %s, and its card asks for approval", plan.Ref, plan.state())
	require.NotEmpty(t, word, "G5: the server never said that %s is %s", plan.Ref, plan.state())
	text := word[len(word)-1].PlainText()
	if len(plan.cards) == 0 { // a long notice has several parts
		for _, notice := range plan.notices {
			text += "\n" + notice.PlainText()
		}
	}
	if len(steps) > 1 || steps[0].state() != "left_out" {
		assert.Contains(t, text, wording[plan.state()].server, "G13: the server's word on %s", plan.Ref)
	}
	if plan.state() == "partial" {
		var paid []int
		for i, step := range steps {
			if step.paid() {
				paid = append(paid, i+1)
			}
		}
		assert.Contains(t, text, fmt.Sprintf("Steps applied: %d of %d.", len(paid), len(steps)), "G13: the server's word on %s", plan.Ref)
		assert.Equal(t, paid, namedAsApplied(text), "G13: the steps of %s that the server names as applied: %s", plan.Ref, text)
	}
}

// judgeStepsShown expects each step on its plan's card, or in a part that was posted ahead of it.
func (w *world) judgeStepsShown(plan *dossier, steps []*dossier) {
	var text string
	for _, m := range w.shown(plan.ask, rig.Notice, "Request "+plan.story[0].Request+", part ") {
		assert.Less(w.t, m.TS, plan.cards[0].TS, "G5: a part of %s came after its card", plan.Ref)
		text += m.PlainText()
	}
	for _, card := range plan.cards {
		text += card.PlainText()
	}
	for _, step := range steps {
		assert.Contains(w.t, text, step.Ref, "G5: the steps of %s as they were shown", plan.Ref)
	}
}

// Items are named alone only where each is one step.
var appliedPattern = regexp.MustCompile(`(?m)^Applied: (?:items? [\d, -]+ \()?(?:step|item)s? ([\d, -]+)`)

func namedAsApplied(text string) (steps []int) {
	for _, match := range appliedPattern.FindAllStringSubmatch(text, 1) {
		for part := range strings.SplitSeq(match[1], ",") {
			from, to, _ := strings.Cut(strings.TrimSpace(part), "-")
			first, _ := strconv.Atoi(from) // what is no number names no step that was paid
			last, _ := strconv.Atoi(to)
			for n := first; n <= max(first, last); n++ {
				steps = append(steps, n)
			}
		}
	}
	return steps
}

// planReport is how the agent states that a plan has ended so.
func planReport(state string) string {
	if state == "applied" {
		return "The plan was applied."
	}
	return "The plan " + wording[state].agent
}

func reportsPlan(m slacksim.Message) bool { return strings.Contains(m.PlainText(), "The plan ") }

// judgePlanReports expects the agent to hear one outcome for each of a thread's plans.
func (w *world) judgePlanReports(dossiers []*dossier) {
	ended := map[string]int{}
	for _, d := range dossiers {
		if d.isPlan() {
			ended[d.state()]++
		}
	}
	for _, outcome := range append([]string{"partial"}, outcomes...) {
		assert.Len(w.t, w.shown(dossiers[0].ask, rig.Agent, planReport(outcome)), ended[outcome],
			"G13: the agent's reports of a plan that is %s in the thread of %s", outcome, dossiers[0].Ref)
	}
}
