package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/identity"
)

// A gap is why a proposal cannot be judged.
type gap struct {
	kind   replay.Gap
	detail string
}

// A retrial is a past proposal under one policy. Its record is never stored.
type retrial struct {
	record
	action *Action
	inputs Inputs
	flaw   string
	rule   verdict

	result Verdict
	gap    gap
	parts  []*retrial // of a plan
}

// prepare is [Service.prepareUnder] with the recorded facts. It leaves the result empty if the
// proposal has come as far as the rules.
func (rp *replayer) prepare(p *Policy, past *pastProposal, labels []string) *retrial {
	t := &retrial{action: p.action(past.Action)}
	t.Read = policy.Read{Origins: past.Origins, OnlyTrusted: past.Untrusted != nil && !*past.Untrusted, Labels: labels}
	t.Action, t.Arguments, t.Facts, t.FactForms, t.Created, t.NotBefore = past.Action, past.Arguments, past.Facts, past.FactForms, past.Time, past.NotBefore
	t.Requesters = mapSlice(past.Requesters, func(name string) identity.Person { return identity.Person{Name: name} })
	var err error
	switch {
	case past.Facts == nil:
		return t.lacks(gap{kind: replay.FactsNotRead})
	case past.Verdict == "":
		return t.lacks(gap{replay.OldRecord, "why it was refused"})
	case past.Verdict == VerdictInvalid: // its door refused it, whatever policy said
		return t.ends(VerdictInvalid, past.Reason)
	case t.action == nil:
		return t.ends(VerdictInvalid, noSuchAction(past.Action))
	case past.version == nil:
		return t.lacks(gap{replay.Unreadable, "the log lacks its policy version"})
	}
	if t.inputs, err = t.record.inputs(); err != nil {
		return t.lacks(gap{replay.Unreadable, err.Error()})
	}
	version, barred := rp.versionOf(t.action), t.action.refusesLabels(labels)
	// Most edits leave the schema, the facts and the card alone, and those take most of the time.
	checked, args := past.Verdict.accepts() && past.version.rest == version.rest, t.inputs.values.Args
	if !checked {
		if args, err = t.action.compiled.ParseArguments(past.Arguments); err != nil {
			barred = argumentsMisfit(err)
		}
	}
	if barred != "" {
		t.action.setClaims(&t.record, t.inputs) // what it really held, which it would not have
		return t.ends(VerdictInvalid, barred)
	}
	if missing := cmp.Or(past.version.lacksFacts(version), version.readsNewDefault(t.inputs.values.Args, args)); missing.kind != "" {
		return t.lacks(missing)
	}
	if t.inputs.values.Args = args; checked {
		t.flaw = t.action.setClaims(&t.record, t.inputs)
	} else {
		t.flaw = t.action.complete(&t.record, t.inputs)
	}
	if added := without(labels, past.Labels); len(added) > 0 {
		return t.lacks(gap{replay.LabelAdded, strings.Join(added, ", ")})
	}
	return t
}

func (t *retrial) ends(result Verdict, reason string) *retrial {
	t.result, t.Reason = result, reason
	return t
}

func (t *retrial) lacks(missing gap) *retrial {
	t.gap = cmp.Or(t.gap, missing)
	return t
}

// assess is [Proposal.assessOne], with the log in place of the store.
func (rp *replayer) assess(p *Policy, past *pastProposal, t *retrial) *retrial {
	if t.result != "" || t.gap.kind != "" {
		return t
	}
	situation := rp.situation(p, past, t)
	t.rule = t.action.judge(t.inputs, situation)
	if p == rp.next {
		t.lacks(rp.reading.originsUnknown(past, t))
	}
	if refused, why := t.rule.refusal(t.flaw); why != "" {
		return t.ends(refused, why)
	}
	if t.action.lacksRecipient(past) {
		return t.ends(VerdictBlocked, "There is nobody to send its result to.")
	}
	if why := t.action.unfitFor(rp.people.under(p, past.AudienceRoles), t.inputs, situation, t.rule); why != "" {
		return t.ends(VerdictBlocked, why)
	}
	if len(past.Requesters) == 0 {
		return t.ends(VerdictBlocked, nobodyAsked)
	}
	if rp.onceTaken(p, past, t) {
		return t.ends(VerdictBlocked, "This can be done only once, and another request would have done it or asked for it.")
	}
	if t.rule.needsApproval() && past.Step == 0 {
		t.Under = rp.grants.covering(rp.courseOf(p), past, t.rule)
	}
	card := t.rule.needsApproval() && t.Under == ""
	if why := rp.sessionLimit(p, past, t, card); why != "" {
		return t.ends(VerdictBlocked, why)
	}
	if !card {
		return t.ends(VerdictAllow, "")
	}
	if why := cmp.Or(t.tooLongToRead(), rp.people.tooFewDeciders(p, past, t)); why != "" {
		return t.ends(VerdictBlocked, why)
	}
	return t.ends(VerdictApprove, "")
}

// lacksRecipient is [Proposal.setRecipient] as far as the record tells. It takes a person to have an account.
func (a *Action) lacksRecipient(past *pastProposal) bool {
	to := a.def.Returns.To
	if len(past.AudienceRoles) > 0 {
		return to != ""
	}
	onlyServices := len(past.RequesterRoles) > 0 && !slices.ContainsFunc(past.RequesterRoles, func(r policy.Requester) bool { return !r.Service })
	return to == ToRequester && (past.Limit == limitRecipient || onlyServices)
}

func (rp *replayer) courseOf(p *Policy) course {
	if p == rp.next {
		return wouldHappen
	}
	return happened
}

// situation is what the rules would have seen. Roles that are not known matter only if a rule asks.
func (rp *replayer) situation(p *Policy, past *pastProposal, t *retrial) policy.Situation {
	budgets := make(map[string]int64, len(t.Charges))
	for i, c := range t.Charges {
		budgets[c.Budget] = rp.budget(p, past, t, i)
	}
	return policy.Situation{Channel: past.Channel, Now: past.Time, Budgets: budgets, Read: t.Read, Requesters: func() []policy.Requester {
		if len(past.RequesterRoles) != len(past.Requesters) {
			t.lacks(gap{replay.OldRecord, "the requesters' roles"})
		} else if p == rp.next && len(rp.people.unread) > 0 {
			t.lacks(gap{replay.GroupUnread, strings.Join(rp.people.unread, ", ")})
		}
		return rp.people.under(p, past.RequesterRoles)
	}}
}

// budget returns the i-th of t's budgets. One that is defined as it was starts from the recorded
// total, which also has what the ledger cannot count, such as the writes that a restore found.
func (rp *replayer) budget(p *Policy, past *pastProposal, t *retrial, i int) int64 {
	b, total := rp.versionOf(t.action).Budgets[i], rp.ledger.total(rp.courseOf(p), t.action, &t.record, i)
	at := slices.IndexFunc(past.Budgets, func(recorded Total) bool { return recorded.Budget == b.Name })
	if at < 0 || !slices.Contains(past.version.Budgets, b) {
		if counted := rp.next.action(t.Action); counted == nil || !slices.Contains(rp.versionOf(counted).Budgets, b) {
			t.lacks(gap{replay.LimitChanged, "budgets." + b.Name}) // only under the current policy
		}
		return total
	}
	uncounted := past.Budgets[at].Amount - rp.ledger.total(happened, t.action, &t.record, i)
	if uncounted < 0 {
		return max(total+uncounted, t.Charges[i].Amount)
	}
	return addCapped(total, uncounted)
}

// onceTaken starts from the record in the same way, if that says whether the value was taken.
func (rp *replayer) onceTaken(p *Policy, past *pastProposal, t *retrial) bool {
	if t.OnceKey == "" {
		return false
	}
	would, did := rp.ledger.takers(rp.courseOf(p), &t.record), rp.ledger.takers(happened, &t.record)
	switch same := past.version.OncePer == t.action.def.OncePer; {
	case same && past.Limit == limitOncePer:
		return would > 0 || did == 0
	case same && (past.Limit != "" && past.Limit != limitRecipient || past.Verdict.accepts()):
		return would > did
	}
	return would > 0
}

// sessionLimit repeats what a limit on a session or a thread did. A replay does not count them again.
func (rp *replayer) sessionLimit(p *Policy, past *pastProposal, t *retrial, waits bool) string {
	if past.Limit != limitMaxProposals && (past.Limit != limitMaxPending || !waits) {
		return ""
	}
	if past.Limit == limitMaxProposals && p.MaxProposals != rp.current.MaxProposals || past.Limit == limitMaxPending && p.MaxPending != rp.current.MaxPending {
		t.lacks(gap{replay.LimitChanged, fmt.Sprint("sessions.", past.Limit)})
	}
	return past.Reason
}
