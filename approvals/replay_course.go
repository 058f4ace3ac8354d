package approvals

import "time"

// An unsettledRequest is what a replay keeps of a request until the log says how it ended.
type unsettledRequest struct {
	// claims end as the request does.
	claims []claim
	// offer is the grant that its card would have had, under this rule and version of the next policy.
	offer               *grant
	rule                int
	version             string
	offerKnown, changed bool
}

// carryOn counts a proposal for those that follow it. Unless the edit changes it, it would have
// gone as it did. If it does, a request that nobody was asked about is taken to be approved and
// applied at once, which spends the most.
func (rp *replayer) carryOn(past *pastProposal, whole *retrial, changed bool) {
	accepted, grant := past.Verdict.accepts(), past.Grant
	if changed {
		accepted, grant = whole.result.accepts(), whole.Under
	}
	if accepted {
		rp.grants.use(past.Thread, grant)
	}
	atOnce := changed && (!past.Verdict.accepts() || past.Verdict == VerdictApprove && whole.result == VerdictAllow)
	for i, part := range past.parts() {
		t := whole
		if whole.parts != nil {
			t = whole.parts[i]
		}
		open := &unsettledRequest{changed: changed}
		if past.Verdict.accepts() {
			rp.unsettled[part.Request] = open
			open.claims = append(open.claims, rp.hold(happened, t))
		}
		if accepted && atOnce {
			rp.ledger.apply(rp.hold(wouldHappen, t), past.Time)
		} else if accepted {
			open.claims = append(open.claims, rp.hold(wouldHappen, t))
		}
		card := t.result == VerdictApprove && t.gap.kind == ""
		if open.offerKnown = changed || card; card {
			open.offer, open.rule, open.version = t.rule.offer(), t.rule.Place, t.action.Version()
		}
	}
}

func (rp *replayer) hold(c course, t *retrial) claim {
	held := rp.ledger.claimOf(c, t.action, &t.record)
	rp.ledger.hold(held)
	return held
}

// settle is not called for an unknown outcome, which keeps what it holds.
func (rp *replayer) settle(id string, tookEffect bool, at time.Time) {
	open := rp.unsettled[id]
	if open == nil {
		return
	}
	delete(rp.unsettled, id)
	for _, held := range open.claims {
		if tookEffect {
			rp.ledger.apply(held, at)
		} else {
			rp.ledger.release(held)
		}
	}
}
