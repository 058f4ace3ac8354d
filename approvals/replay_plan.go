package approvals

import (
	"cmp"
	"slices"
)

// assessPlan is [Proposal.assessPlan] for a replay, once the steps have been judged.
func (rp *replayer) assessPlan(p *Policy, past *pastProposal, steps []*retrial) *retrial {
	plan := &retrial{parts: steps}
	plan.Action, plan.NotBefore = PlanAction, past.NotBefore
	for i, step := range steps {
		if why := p.unfitForPlan(step.Action, []string{step.Action}, len(steps), step.Read.Labels); why != "" && past.steps[i].Facts != nil {
			step.ends(VerdictInvalid, why).gap = gap{}
		}
		plan.lacks(step.gap)
	}
	if i := slices.IndexFunc(steps, func(step *retrial) bool { return !step.result.accepts() }); i >= 0 {
		return plan.ends(steps[i].result, stepReason(i+1, steps[i].Action, steps[i].Reason))
	}
	var card bool
	for i, step := range steps {
		step.Place = &place{First: i == 0 || past.steps[i].Item != past.steps[i-1].Item}
		step.setTerms(rp.tx, p.Directory, step.rule)
		plan.steps, card = append(plan.steps, &step.record), card || step.result == VerdictApprove
	}
	plan.shareTerms(rp.tx, p.Directory)
	if why := cmp.Or(plan.timingProblem(past.Time), rp.sessionLimit(p, past, plan, card || plan.NotBefore.After(past.Time))); why != "" {
		return plan.ends(VerdictBlocked, why)
	}
	if card {
		return plan.ends(VerdictApprove, "")
	}
	return plan.ends(VerdictAllow, "")
}
