package approvals

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A pastProposal is the audit record of a proposal, a plan or a step.
type pastProposal struct {
	auditEntry
	seq     uint64
	version *pastVersion // nil for a plan
	steps   []*pastProposal
}

// A recordHead is what every kind of audit record has in the same form.
type recordHead struct {
	Time    time.Time  `json:"time"`
	Event   event.Name `json:"event"`
	Request string     `json:"request"`
}

// readHead reads only as far as the thread, which [auditEntry] has next. Most records need no more.
func readHead(data []byte) (head recordHead, err error) {
	// In JSON these bytes cannot be within a string, though they can be within a value.
	if start, _, found := bytes.Cut(data, []byte(`,"thread":`)); found {
		if json.Unmarshal(append(slices.Clip(start), '}'), &head) == nil && head.Request != "" && head.Event != "" {
			return head, nil
		}
	}
	err = json.Unmarshal(data, &head)
	return head, err
}

func (rp *replayer) readRecord(seq uint64, data []byte) error {
	head, err := readHead(data)
	switch head.Event {
	case event.Applied, event.Redeemed:
		rp.settle(head.Request, true, head.Time)
	case event.Denied, event.Cancelled, event.Expired, event.Undeliverable, event.Refused, event.Stale, event.Failed, event.LeftOut, event.Skipped:
		rp.settle(head.Request, false, head.Time)
	case event.Policy, event.GrantGiven, event.GrantEnded, event.Proposed, event.Allowed, event.ProposalRefused:
		past := &pastProposal{seq: seq} // the store wrote no name twice, and looking for that is slow
		if err = cmp.Or(err, json.Unmarshal(data, &past.auditEntry, jsontext.AllowDuplicateNames(true))); err == nil {
			return rp.readEntry(past)
		}
	}
	if err != nil {
		return rp.report(replay.Finding{Kind: replay.Unjudged, Request: head.Request, Record: seq, Time: head.Time, Gap: replay.Unreadable, Detail: err.Error()})
	}
	return nil
}

func (rp *replayer) readEntry(past *pastProposal) error {
	switch e := &past.auditEntry; e.Event {
	case event.Policy:
		rp.noteVersion(e.PolicyVersion, e.Definition)
	case event.GrantGiven:
		rp.grants.give(e, rp.unsettled[e.Request])
	case event.GrantEnded:
		rp.grants.end(e)
	default:
		return rp.readProposal(past)
	}
	return nil
}

// readProposal gathers a plan. One that was accepted is followed by the records of its steps, in
// the same transaction. One that was refused holds them.
func (rp *replayer) readProposal(past *pastProposal) error {
	rp.completeProposal(past)
	switch plan := rp.plan; {
	case len(past.Items) > 0:
		rp.plan = past
		return nil
	case past.Step == 0:
		for _, step := range past.Steps {
			past.steps = append(past.steps, rp.completeProposal(&pastProposal{auditEntry: step, seq: past.seq}))
		}
		return rp.replay(past)
	case plan != nil && past.Plan == plan.Request:
		if plan.steps = append(plan.steps, past); len(plan.steps) == len(slices.Concat(plan.Items...)) {
			rp.plan = nil
			return rp.replay(plan)
		}
	}
	return nil
}

// completeProposal finds the definition, and the verdict of a record from the first release
// where that can be told.
func (rp *replayer) completeProposal(past *pastProposal) *pastProposal {
	past.version = rp.versions[past.PolicyVersion]
	switch {
	case past.Verdict != "":
	case past.Event == event.Proposed:
		past.Verdict = VerdictApprove
	case past.Event == event.Allowed:
		past.Verdict = VerdictAllow
	case past.Reason != "" && past.Reason == past.version.rule(past.Rule).Deny:
		past.Verdict = VerdictDeny
	}
	return past
}

// parts returns the steps of a plan, or else the proposal itself.
func (past *pastProposal) parts() []*pastProposal {
	if past.steps != nil {
		return past.steps
	}
	return []*pastProposal{past}
}
