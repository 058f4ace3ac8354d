package approvals

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// maxReadable is the most that a person is asked to read, of arguments or of facts.
const maxReadable = 32 << 10

// An Origin says where a proposal came from.
type Origin struct {
	Thread  string
	Session string
	// Channel is what rules see as channel.
	Channel    string
	Requesters []identity.Person
	// Others are named on the card as having directed the agent earlier.
	Others []string
	// Outside names an agent that lives elsewhere, and Token is the ID of its credential.
	Outside, Token string
	// Barred, if set, is the door's reason to refuse it whatever policy says.
	Barred string
}

// Submit runs policy and records a proposal. The request returned is [Pending] or
// [Approved], or else it is [Refused], has no ID and was only audited.
func (s *Service) Submit(tx *store.Tx, p *Proposal, origin Origin) Request {
	if p.firstUse {
		recordDefinition(tx, p.action)
	}
	r, _ := p.assess(tx, origin)
	if r.State == Refused {
		entry := r.proposalEntry("proposal_refused")
		entry.Reason, entry.Needs = r.Reason, nil
		audit(tx, entry)
		return Request{Thread: r.Thread, Action: r.Action, State: Refused, Reason: r.Reason}
	}
	r.ID = s.cfg.Store.NewID()
	r.reserve(tx)
	if r.State == Pending {
		r.setTimer(tx)
		audit(tx, r.proposalEntry("proposed"))
	} else {
		authorise(tx, &r)
		audit(tx, r.proposalEntry("allowed"))
	}
	s.publish(tx, r, OnProposal)
	if r.Under != "" {
		s.useGrant(tx, r.Under)
	}
	return r.view()
}

// assess returns the request that p would be. It writes nothing.
func (p *Proposal) assess(tx *store.Tx, origin Origin) (record, Verdict) {
	r, dir := p.record, p.policy.Directory
	r.Thread, r.Session, r.Channel, r.Others, r.Created = origin.Thread, origin.Session, origin.Channel, origin.Others, tx.Now()
	r.Outside, r.Token = origin.Outside, origin.Token
	for _, person := range origin.Requesters {
		// Both the accounts that they spoke from and those that they have now.
		accounts := slices.Concat(person.Accounts, dir.Accounts(tx, person.Name))
		slices.Sort(accounts)
		r.Requesters = append(r.Requesters, identity.Person{Name: person.Name, Accounts: slices.Compact(accounts)})
	}
	refuse := func(verdict Verdict, reason string) (record, Verdict) {
		r.State, r.Reason = Refused, reason
		return r, verdict
	}
	if why := cmp.Or(origin.Barred, p.refusal); why != "" {
		return refuse(VerdictInvalid, why)
	}
	r.reckon(tx, p.action, p.spent)
	v := p.action.judge(p.inputs, r.situation(tx, dir))
	r.Rule, r.Needs = v.Place, v.needs(tx, dir)
	switch {
	case v.Deny != "" && !v.Broke:
		return refuse(VerdictDeny, v.Deny)
	case v.Broke, p.trouble != "":
		return refuse(VerdictError, cmp.Or(p.trouble, v.Deny)) // the trouble may be what broke the rule
	}
	if why := r.obstacle(tx, p.policy, v); why != "" {
		return refuse(VerdictBlocked, why)
	}
	if !v.gated() || r.Under != "" {
		r.State = Approved
		return r, VerdictAllow
	}
	r.await(tx, v)
	r.Precedent = precedent(tx, p.action, r)
	return r, VerdictApprove
}

func (r record) proposalEntry(event string) auditEntry {
	entry := r.entry(event)
	entry.Channel, entry.Budgets, entry.Needs, entry.Arguments, entry.Facts = r.Channel, r.Budgets, r.Needs, r.Arguments, r.Facts
	return entry
}

// obstacle returns what stands in the way of a proposal that policy accepts. It notes on
// r the grant that covers it, or else who can decide.
func (r *record) obstacle(tx *store.Tx, policy *Policy, v verdict) string {
	if len(r.Requesters) == 0 {
		return "Nobody asked for this."
	}
	if r.OnceKey != "" {
		if held, taken := reservations.Get(tx, r.reservation().Slot); taken {
			other, _ := requests.Get(tx, held.Request) // only one that was applied can have been forgotten
			return r.onlyOnce(held.Request, other)
		}
	}
	if most := policy.MaxProposals; most > 0 && r.tallied() && r.tally(tx).Count >= most {
		return fmt.Sprintf("This session has made %d requests, which is its limit. A person has to end it, or start another.", most)
	}
	switch {
	case !v.gated(), r.cover(tx, policy, v):
		return ""
	case len(r.Arguments) > maxReadable:
		return fmt.Sprintf("The arguments are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	case len(r.Facts) > maxReadable:
		return fmt.Sprintf("The facts are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	}
	if most := policy.MaxPending; most > 0 && len(openRequests.Scan(tx, store.Range{Prefix: r.Thread + "/", Limit: most})) == most {
		return fmt.Sprintf("This thread has %d open requests, which is its limit. One has to be decided or cancelled first.", most)
	}
	if len(v.EscalateTo) > 0 {
		r.Escalation = Escalation{At: tx.Now().Add(v.EscalateAfter), To: v.EscalateTo}
	}
	// There is no point in waiting for people who do not exist.
	if r.seek(tx, policy.Directory) || len(v.EscalateTo) > 0 && r.escalate(tx, policy.Directory) {
		return ""
	}
	return fmt.Sprintf("Too few people could approve this. It needs %s, and its requesters (%s) may not approve. That leaves: %s.",
		describeNeeds(r.Needs), listOr(names(r.Requesters), "nobody"), listOr(names(r.Deciders), "nobody"))
}

// onlyOnce tells an outside agent neither the value, which may be a fact, nor of a request
// that is not its own.
func (r record) onlyOnce(id string, holder record) string {
	state := cmp.Or(holder.view().State, Applied)
	switch r.Token {
	case "":
		return fmt.Sprintf("This can be done only once for %.100q, and request %s for it is %s.", r.OnceKey, id, state)
	case holder.Token:
		return fmt.Sprintf("This can be done only once, and request %s for it is %s.", id, state)
	}
	return "This can be done only once, and it has been done or asked for already."
}

// reserve takes all that a new request holds from its proposal on.
func (r record) reserve(tx *store.Tx) {
	tails.Put(tx, tail{r.ID, r.Thread})
	openRequests.Put(tx, openRequest{r.Thread, r.ID})
	if r.OnceKey != "" {
		reservations.Put(tx, r.reservation())
	}
	for _, c := range r.lapsed {
		charges.Delete(tx, c)
	}
	for _, c := range r.Charges {
		charges.Put(tx, c.of(r))
	}
	if r.tallied() {
		t := r.tally(tx)
		t.Count++
		tallies.Put(tx, t)
	}
}

// recordDefinition lets an auditor read what a policy version stood for.
func recordDefinition(tx *store.Tx, a *Action) {
	if _, known := definitions.Get(tx, a.Version()); !known {
		definitions.Put(tx, frozenDefinition{a.Version(), a.compiled.Text})
		audit(tx, auditEntry{Event: "policy", Action: a.Name(), PolicyVersion: a.Version(), Definition: a.compiled.Text})
	}
}
