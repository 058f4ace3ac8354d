package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// judge stops a bot that is at rest, and checks G1 to G13 against what people did.
func (w *world) judge() evidence {
	e := w.gather()
	for _, a := range w.asks {
		d := e.byRef[a.Ref]
		if w.judgeMessage(d); a.isPlan() {
			w.judgePlan(d, e)
			continue
		}
		if len(d.story) > 0 {
			w.judgeStory(d, e)
			w.judgeCard(d, e)
		}
		w.judgeEffect(d)
	}
	for root, dossiers := range e.threads {
		w.judgeThread(root, dossiers)
	}
	w.judgeSessions(e)
	w.judgeDecisions(e)
	w.judgeLedger(e)
	w.judgePrompts(e)
	return e
}

func (w *world) judgeMessage(d *dossier) {
	require.LessOrEqual(w.t, len(d.proposals), 1, "G1: requests from the one message %s", d.Ref)
	if heard := len(d.proposals)+len(d.refusals) > 0; d.unheard {
		assert.False(w.t, heard, "G2: %s reached the agent without standing", d.Ref)
	} else if d.plan == nil && d.follows == nil {
		assert.True(w.t, heard, "G7: %s was acknowledged and lost", d.Ref)
	}
}

func (w *world) judgeStory(d *dossier, e evidence) {
	t, proposal := w.t, d.proposals[0]
	if d.plan != nil {
		assert.Regexp(t, stepLifeCycle, d.events(), "G7, G11: the story of step %s", d.Ref)
	} else {
		assert.Regexp(t, lifeCycle, d.events(), "G7, G11: the story of %s", d.Ref)
	}
	if d.follows != nil {
		w.judgeFollowUp(d, e.byRef[d.follows.Ref], e)
	}
	assert.Equal(t, d.order, orderOf(proposal), "G5: the arguments of %s", d.Ref)
	assert.Contains(t, proposal.Requesters, directory[d.user], "G3: the requesters of %s", d.Ref)
	assert.NotEmpty(t, proposal.PolicyVersion, "G11: the policy version of %s", d.Ref)
	for _, r := range d.story {
		assert.False(t, len(d.payments) > 0 && isNo(r), "G12: %s took effect after a no", d.Ref)
		assert.Equal(t, proposal.Requesters, r.Requesters, "G11: the requesters of %s when %s", d.Ref, r.Event)
	}
	if len(d.payments) == 0 {
		return
	}
	voted := d
	if proposal.Grant != "" {
		voted = e.byRequest[proposal.Grant]
		require.NotNil(t, voted, "G4: the grant that covered %s", d.Ref)
		assert.True(t, voted.root == d.root && voted.Payee == d.Payee, "G4: %s is outside its grant", d.Ref)
	}
	approvers := d.last().Approvers
	for _, person := range approvers {
		assert.NotContains(t, proposal.Requesters, person, "G4: a requester approved %s", d.Ref)
		assert.True(t, slices.ContainsFunc(voted.story, func(r rig.AuditRecord) bool {
			return r.Person == person && (r.Choice == "grant" || r.Choice == "approve" && voted == d)
		}), "G4: %s never approved %s", person, d.Ref)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(approvers)))
	needed, permitted := quorums[d.Amount]
	assert.True(t, permitted, "G9: policy denies %s", d.Ref)
	assert.GreaterOrEqual(t, len(distinct), needed, "G4: the approvers of %s", d.Ref)
}

var quorums = map[int]int{small: 0, medium: 1, large: 2}

func isNo(r rig.AuditRecord) bool {
	return slices.Contains([]string{"deny", "cancel", "leave_out", "suggest"}, r.Choice)
}

func (w *world) judgeEffect(d *dossier) {
	switch state := d.state(); {
	case state == "applied", state == "unknown" && len(d.payments) > 0:
		require.Len(w.t, d.payments, 1, "G10: %s must take effect once", d.Ref)
		assert.Equal(w.t, d.order, d.payments[0].order, "G5: %s must take effect as shown", d.Ref)
		assert.Equal(w.t, versionOf(d.proposals[0]), d.payments[0].version, "G9: %s must take effect on the facts shown", d.Ref)
	default:
		assert.Empty(w.t, d.payments, "G10: %s took effect, and the log says %s", d.Ref, state)
	}
}

func (w *world) judgeCard(d *dossier, e evidence) {
	t, state := w.t, d.state()
	if d.plan != nil && !strings.Contains(d.events(), "unknown") {
		assert.Empty(t, slices.Concat(d.cards, d.notices), "G13: step %s is shown apart from its plan", d.Ref)
		return
	}
	if d.story[0].Event == "proposed" || strings.Contains(d.events(), "unknown decision") {
		require.Len(t, d.cards, 1, "G7: the cards of %s", d.Ref)
	}
	assert.LessOrEqual(t, len(d.cards), 1, "G7: the cards of %s", d.Ref)
	for _, card := range d.cards {
		for _, value := range []string{d.Ref, fmt.Sprint(d.Amount), directory[d.user]} {
			assert.Contains(t, card.PlainText(), value, "G5: the card of %s", d.Ref)
		}
		assert.Equal(t, state == "pending", slices.Contains(card.Buttons(), "Approve"), "G7: %s is %s: %v", d.Ref, state, card)
		assert.Equal(t, state == "unknown", slices.Contains(card.Buttons(), "It was applied"), "G7: %s is %s: %v", d.Ref, state, card)
	}
	want := wording[state].server
	if state == "applied" && slices.ContainsFunc(w.asks, func(undo *ask) bool { return undo.follows == d.ask && e.byRef[undo.Ref].paid() }) {
		want = "Applied, and then undone."
	}
	switch word := slices.Concat(d.notices, d.cards); {
	case len(word) > 0:
		assert.Contains(t, word[len(word)-1].PlainText(), want, "G5: the server's word on %s", d.Ref)
	case state != "held":
		t.Errorf("G5: the server never said that %s is %s", d.Ref, state)
	}
}
