package e2e

import (
	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/demo/slacksim"
	"github.com/countersign-dev/countersign/internal/test/rig"
)

func planOfOneStep(r *rig.Rig) (string, slacksim.Message) {
	thread := r.Ask(rig.Lead1, approvals.PlanAction+` {"items":[{"steps":[{"action":"set_priority","arguments":{"ticket_id":"TKT-1","priority":"high"}}]}]}`)
	card := thread.Wait(rig.Card)
	thread.Drain(rig.Lead1)
	return rig.RequestID(card), card
}

// stepOfPlan returns the ID of a step, and the card of its plan.
func stepOfPlan(r *rig.Rig) (step string, card slacksim.Message) {
	plan, card := planOfOneStep(r)
	r.Bot.WaitLog(`"plan":"` + plan + `"`)
	for _, record := range r.Audit("proposed") {
		if record.Plan == plan {
			step = record.Request
		}
	}
	r.Start() // reading the log has stopped it
	return step, card
}

// suggestionThatChangesNothing has values that a rule refuses once they are accepted.
func suggestionThatChangesNothing(r *rig.Rig) (string, slacksim.Message) {
	thread := r.Ask(rig.Lead1, "set_priority ticket_id=TKT-1 priority=high")
	id := rig.RequestID(thread.Wait(rig.Card))
	thread.Ask(rig.Lead2, "suggest "+id+" priority=low")
	return id, thread.Wait(rig.Card, "Suggested")
}
