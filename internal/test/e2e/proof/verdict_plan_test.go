package proof

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-dev/countersign/internal/test/rig"
)

// judgePlan checks G13. Each step is also judged as any other request is, for its own quorum
// and its own effect.
func (w *world) judgePlan(plan *dossier, e evidence) {
	t, steps := w.t, e.dossiers(plan.steps())
	for _, step := range steps {
		require.Len(t, step.proposals, len(plan.proposals), "G13: %s must be accepted or refused whole", plan.Ref)
	}
	if len(plan.story) == 0 {
		return
	}
	assert.Regexp(t, planLifeCycle, plan.events(), "G7, G11: the story of %s", plan.Ref)
	for i, item := range plan.items {
		for _, step := range e.dossiers(item) {
			proposal := step.proposals[0]
			assert.Equal(t, []int{i + 1, slices.Index(steps, step) + 1}, []int{proposal.Item, proposal.Step}, "G11: the place of %s", step.Ref)
			assert.Equal(t, plan.proposals[0].Event, proposal.Event, "G13: %s must wait for people if any step of its plan does", step.Ref)
			assert.Empty(t, proposal.Grant, "G13: %s used a grant", step.Ref)
		}
		w.judgeOrder(e.dossiers(item))
		w.judgeBeginning(plan, i+1, e.dossiers(item))
	}
	w.judgeOutcome(plan, steps)
	w.judgePlanCard(plan, steps)
}

func (e evidence) dossiers(asks []*ask) (found []*dossier) {
	for _, a := range asks {
		found = append(found, e.byRef[a.Ref])
	}
	return found
}

func (d *dossier) paid() bool { return len(d.payments) > 0 }

// unfinished includes an unknown outcome, which a person has yet to record.
func (d *dossier) unfinished() bool {
	return slices.Contains([]string{"pending", "allowed", "scheduled", "held", "unknown"}, d.state())
}

func countPaid(steps []*dossier) (n int) {
	for _, step := range steps {
		if step.paid() {
			n++
		}
	}
	return n
}

// judgeOrder goes by the targets, but for the word that a step is over.
func (w *world) judgeOrder(item []*dossier) {
	t := w.t
	for i, step := range item[1:] {
		switch before := item[i]; {
		case step.paid() && !before.paid():
			t.Errorf("G13: %s took effect, and %s before it did not", step.Ref, before.Ref)
		case step.paid():
			assert.Negative(t, slices.Compare(before.payments[0].place[:], step.payments[0].place[:]), "G13: %s took effect ahead of %s", step.Ref, before.Ref)
			assert.Equal(t, "applied", before.state(), "G13: %s did not wait for the outcome of %s", step.Ref, before.Ref)
		case !before.unfinished() && !before.paid():
			assert.False(t, step.unfinished(), "G7: %s waits for %s, which is %s", step.Ref, before.Ref, before.state())
		}
	}
	if !slices.ContainsFunc(item, func(step *dossier) bool { return step.action != pay }) {
		assert.Contains(t, []int{0, len(item)}, countPaid(item), "G13: the transaction of %s must be applied whole or not at all", item[0].Ref)
	}
}

// judgeBeginning expects an item to begin after its time and the approvals of all its steps.
// People say no only to a bot at rest, so no step may take effect after one.
func (w *world) judgeBeginning(plan *dossier, number int, item []*dossier) {
	if !item[0].paid() {
		return
	}
	t := w.t
	began := item[0].story[slices.IndexFunc(item[0].story, func(r rig.AuditRecord) bool {
		return slices.Contains([]string{"running", "applied", "unknown"}, r.Event)
	})].Time
	assert.False(t, began.Before(plan.notBefore), "G13: item %d of %s began before its time", number, plan.Ref)
	for _, step := range item {
		approvers := map[string]bool{}
		for _, r := range step.story {
			if r.Choice == "approve" && !r.Time.After(began) {
				approvers[r.Person] = true
			}
		}
		needed := quorums[step.Amount]
		if plan.story[0].Event == "proposed" {
			needed = max(needed, 1)
		}
		assert.GreaterOrEqual(t, len(approvers), needed, "G13: item %d of %s began without the approvals of %s", number, plan.Ref, step.Ref)
		for _, r := range plan.story {
			if isNo(r) && step.paid() && (r.Choice != "leave_out" || slices.Contains(r.LeftOut, number)) {
				assert.False(t, step.last().Time.After(r.Time), "G12: %s took effect after a no to its plan", step.Ref)
			}
		}
	}
}

func (w *world) judgeOutcome(plan *dossier, steps []*dossier) {
	const message = "G13: the outcome of %s, of whose %d steps the targets show %d"
	t, paid := w.t, countPaid(steps)
	switch {
	case slices.ContainsFunc(steps, (*dossier).unfinished):
		assert.True(t, plan.unfinished(), "G13: %s is %s, and a step of it is not over", plan.Ref, plan.state())
	case paid == len(steps):
		assert.Equal(t, "applied", plan.state(), message, plan.Ref, len(steps), paid)
	case paid > 0:
		assert.Equal(t, "partial", plan.state(), message, plan.Ref, len(steps), paid)
	default:
		var states []string
		for _, step := range steps {
			states = append(states, strings.Replace(step.state(), "left_out", "denied", 1))
		}
		assert.Contains(t, states, plan.state(), message, plan.Ref, len(steps), paid)
	}
}

// judgeFollowUp expects a person to have proposed d, and two people to have agreed on its values.
func (w *world) judgeFollowUp(d, original *dossier, e evidence) {
	t, proposal := w.t, d.proposals[0]
	assert.True(t, slices.ContainsFunc(e.log, func(r rig.AuditRecord) bool {
		return r.Event == "decision" && r.Request == original.last().Request && r.Time.Equal(proposal.Time) && slices.Contains(proposal.Requesters, r.Person)
	}), "G4: no requester of %s accepted it or asked to undo", d.Ref)
	for _, r := range d.story {
		if r.CarriedFrom == "" {
			continue
		}
		assert.True(t, slices.ContainsFunc(original.story, func(s rig.AuditRecord) bool {
			return s.Choice == "suggest" && s.Person == r.Person && orderOf(s) == d.order
		}), "G5: %s never suggested the values of %s", r.Person, d.Ref)
		assert.Equal(t, versionOf(original.proposals[0]), versionOf(proposal), "G5: %s never saw the facts of %s", r.Person, d.Ref)
	}
}
