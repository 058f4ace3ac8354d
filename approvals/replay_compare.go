package approvals

import (
	"slices"

	"github.com/countersign-dev/countersign/approvals/replay"
)

// replay judges one proposal or plan, reports how it compares, and counts it for those that follow.
func (rp *replayer) replay(past *pastProposal) error {
	rp.ledger.expire(past.Time)
	t := rp.retry(rp.next, past)
	var kind replay.Kind
	switch {
	case past.Time.Before(rp.since):
	case t.gap.kind != "":
		kind = replay.Unjudged
	case t.asRecorded(past):
		rp.summary.Judged++
	default:
		rp.summary.Judged++
		if kind = replay.Changed; rp.changedEarlier(past, t) {
			kind = replay.Earlier
		}
	}
	rp.reading.note(past, t)
	rp.carryOn(past, t, kind == replay.Changed)
	if kind == "" {
		return nil
	}
	return rp.report(rp.finding(kind, past, t))
}

// retry judges each step of a plan as if those before it had been proposed. It leaves the ledger as it was.
func (rp *replayer) retry(p *Policy, past *pastProposal) *retrial {
	labels := rp.reading.labels(p, past)
	if past.steps == nil {
		return rp.assess(p, past, rp.prepare(p, past, labels))
	}
	var steps []*retrial
	for _, step := range past.steps {
		t := rp.assess(p, step, rp.prepare(p, step, labels))
		for c, accepted := range []bool{happened: step.Verdict.accepts(), wouldHappen: t.result.accepts()} {
			if accepted {
				held := rp.ledger.claimOf(course(c), t.action, &t.record)
				rp.ledger.hold(held)
				defer rp.ledger.release(held)
			}
		}
		steps = append(steps, t)
	}
	return rp.assessPlan(p, past, steps)
}

// asRecorded reports whether t has the verdict and the approvers that its proposal had. Which rule
// matched, and its wording, may differ.
func (t *retrial) asRecorded(past *pastProposal) bool {
	if t.parts != nil {
		return t.result == past.Verdict && slices.EqualFunc(t.parts, past.steps, (*retrial).asRecorded)
	}
	return t.result == past.Verdict && (t.result != VerdictApprove || sameApprovers(t.rule.Approve, past.version.rule(past.Rule).Approve))
}

func (t *retrial) sameAs(other *retrial) bool {
	return t.result == other.result && slices.EqualFunc(t.parts, other.parts, (*retrial).sameAs) &&
		(t.result != VerdictApprove || sameApprovers(t.rule.Approve, other.rule.Approve))
}

// changedEarlier reports whether a proposal is from before an earlier edit of its action, and the
// current policy already judges it as t does.
func (rp *replayer) changedEarlier(past *pastProposal, t *retrial) bool {
	var older, edited bool
	for _, part := range past.parts() {
		current := rp.current.versionOf(part.Action)
		older, edited = older || current != part.PolicyVersion, edited || current != rp.next.versionOf(part.Action)
	}
	if !older || !edited && !rp.people.edited && !rp.reading.edited {
		return older
	}
	today := rp.retry(rp.current, past)
	return today.gap.kind == "" && today.sameAs(t)
}

// versionOf is empty if there is no such action.
func (p *Policy) versionOf(action string) string {
	if a := p.action(action); a != nil {
		return a.Version()
	}
	return ""
}

func (rp *replayer) finding(kind replay.Kind, past *pastProposal, t *retrial) replay.Finding {
	f := replay.Finding{Kind: kind, Request: past.Request, Record: past.seq, Time: past.Time, Action: past.Action, Step: past.Step}
	if kind == replay.Unjudged {
		f.Gap, f.Detail = t.gap.kind, t.gap.detail
		return f
	}
	f.Was = replay.Outcome{Verdict: string(past.Verdict), Rule: past.Rule, Grant: past.Grant, Reason: past.Reason}
	f.WouldBe = replay.Outcome{Verdict: string(t.result), Rule: t.rule.Place, Grant: t.Under, Reason: t.Reason}
	if past.steps != nil {
		f.Was.Reason = "" // it repeats those of its steps
	}
	if past.steps == nil && past.Verdict == VerdictApprove {
		f.Was.Needs = describeNeeds(past.Needs)
	}
	if past.steps == nil && t.result == VerdictApprove {
		f.WouldBe.Needs = describeNeeds(t.rule.needs(rp.tx, rp.next.Directory))
	}
	for i, step := range past.steps {
		if !t.parts[i].asRecorded(step) {
			f.Steps = append(f.Steps, rp.finding(kind, step, t.parts[i]))
		}
	}
	return f
}
