package approvals

import (
	"cmp"
	"slices"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/internal/provenance"
	"github.com/countersign-dev/countersign/store"
)

// An Origin says where a proposal came from.
type Origin struct {
	Thread  string
	Session string
	// Channel is what rules see as channel.
	Channel    string
	Requesters []identity.Person
	// Asker is the one whose message led to the proposal, with the account that it came from. They get
	// a result for [ToRequester]. For an outside agent it may be left out, and is the first requester.
	Asker identity.Person
	// Others are named on the card as having directed the agent earlier.
	Others []string
	// Outside names an agent that lives elsewhere, and Token is the ID of its credential.
	Outside, Token string
	// Barred, if set, is the door's reason to refuse it whatever policy says.
	Barred string
	// Audience, if set, will see the result without having asked for it. Only a read is then
	// accepted, and only if a rule allows it both with and without them among its requesters.
	Audience []identity.Person

	prompt *Prompt
	undoOf string // of the request that prompt was made on
}

// Submit runs policy and records a proposal. The request returned is [Pending] or
// [Approved], or else it is [Refused], has no ID and was only audited.
func (s *Service) Submit(tx *store.Tx, p *Proposal, origin Origin) Request {
	r := s.submit(tx, p, origin)
	if r.ID == "" {
		return Request{Thread: r.Thread, Action: r.Action, State: Refused, Reason: r.Reason}
	}
	return r.view()
}

func (s *Service) submit(tx *store.Tx, p *Proposal, origin Origin) record {
	for _, first := range p.firstUses() {
		recordDefinition(tx, first.action)
	}
	r, verdict := p.assess(tx, origin)
	r.assessed.Verdict = verdict
	all := append([]*record{&r}, r.steps...)
	for _, r := range all {
		r.saveBalances(tx)
	}
	if origin.Barred == "" { // else the agent learns nothing of the facts
		p.noteReading(tx, r, verdict)
	}
	if !verdict.accepts() {
		for _, r := range filter(all, func(r *record) bool { return r.Reason != "" }) {
			entry := r.proposalEntry(event.ProposalRefused)
			entry.Steps = mapSlice(r.steps, func(step *record) auditEntry {
				entry := step.proposalEntry(event.ProposalRefused)
				entry.Time, entry.Reason = tx.Now(), step.Reason
				return entry
			})
			entry.Reason, entry.Needs = r.Reason, nil
			audit(tx, entry)
		}
		return r
	}
	if r.ID = s.cfg.Store.NewID(); p.steps != nil {
		s.storePlan(tx, &r)
	} else {
		s.storeRequest(tx, &r)
	}
	if p.policy.Digest != s.cfg.Policy().Digest { // the review of that edit may have passed already
		reviews.At(tx, tx.Now(), requestJob{r.ID})
	}
	return r
}

// noteReading labels the thread even if p is refused, since the reason can tell of the facts.
func (p *Proposal) noteReading(tx *store.Tx, r record, verdict Verdict) {
	for i, step := range r.steps {
		p.steps[i].noteReading(tx, *step, step.assessed.Verdict)
	}
	if !p.readFacts || r.Thread == "" { // an outside agent's malformed call opens no thread
		return
	}
	for _, label := range p.labels {
		provenance.AddLabel(tx, r.Thread, label)
	}
	if r.Prompt == nil && p.action != nil {
		r.noteRefusal(tx, verdict)
	}
}

// storeRequest stores a request or a step that was accepted.
func (s *Service) storeRequest(tx *store.Tx, r *record) {
	r.reserve(tx)
	if r.gated() {
		if s.move(tx, r, ruleAsks, ""); r.Follows {
			r.followLater(tx)
		}
		audit(tx, r.proposalEntry(event.Proposed))
	} else {
		s.move(tx, r, ruleAllows, "")
		audit(tx, r.proposalEntry(event.Allowed))
	}
	if s.announceWait(tx, r, OnProposal); r.Under != "" {
		s.useGrant(tx, r.Under)
	}
}

// assess returns the request that p would be, or in its Reason why it is refused. It writes nothing.
func (p *Proposal) assess(tx *store.Tx, origin Origin) (record, Verdict) {
	if p.steps != nil {
		return p.assessPlan(tx, origin, newTracer(tx, origin))
	}
	return p.assessOne(tx, origin, newTracer(tx, origin), nil)
}

func (p *Proposal) recordFrom(tx *store.Tx, origin Origin, read tracer) record {
	r := p.record
	read.trace(p, &r)
	r.Thread, r.Session, r.Channel, r.Others, r.Created = origin.Thread, origin.Session, origin.Channel, origin.Others, tx.Now()
	r.Outside, r.Token, r.Asker = origin.Outside, origin.Token, origin.Asker
	if r.Outside != "" && r.Asker.Name == "" && len(origin.Requesters) > 0 {
		r.Asker = origin.Requesters[0]
	}
	if !r.isStep() {
		r.Amounts = nil // only a plan adds them up
	}
	if origin.prompt != nil {
		prompt := *cmp.Or(r.Prompt, origin.prompt) // a step knows which step it undoes
		prompt.Person, r.Prompt = origin.prompt.Person, &prompt
		if r.UndoOf = origin.undoOf; prompt.Choice == Undo {
			r.UndoOf = prompt.Request
		}
	}
	for _, person := range origin.Requesters {
		// Both the accounts that they spoke from and those that they have now.
		accounts := slices.Concat(person.Accounts, p.policy.Directory.Accounts(tx, person.Name))
		slices.Sort(accounts)
		r.Requesters = append(r.Requesters, identity.Person{Name: person.Name, Accounts: slices.Compact(accounts)})
	}
	return r
}

// assessOne counts the earlier steps of a plan as if they had been stored.
func (p *Proposal) assessOne(tx *store.Tx, origin Origin, read tracer, earlier []*record) (record, Verdict) {
	r, dir := p.recordFrom(tx, origin, read), p.policy.Directory
	if r.Reason = cmp.Or(origin.Barred, p.refusal, p.labelRefusal(r)); r.Reason != "" {
		return r, VerdictInvalid
	}
	r.computeBudgets(tx, p.action, p.spent, earlier)
	situation := r.situation(tx, dir)
	r.assessed.RequesterRoles, r.assessed.AudienceRoles = situation.Requesters(), withRoles(tx, dir, origin.Audience)
	v := p.action.judge(p.inputs, situation)
	r.Budgets = p.action.describeBudgets(r.Budgets, p.inputs, situation)
	r.Rule, r.Needs = v.Place, v.needs(tx, dir)
	if refused, why := v.refusal(p.flaw); why != "" {
		r.Reason = why
		return r, refused
	}
	if r.Reason = p.setRecipient(tx, &r, origin); r.Reason != "" {
		r.assessed.Limit = limitRecipient
		return r, VerdictBlocked
	}
	if r.Reason = p.action.unfitFor(r.assessed.AudienceRoles, p.inputs, situation, v); r.Reason != "" {
		return r, VerdictBlocked
	}
	if r.Reason = r.limitReached(tx, p.policy, earlier); r.Reason != "" {
		return r, VerdictBlocked
	}
	r.Card.Warnings = r.plantedWarnings() // one that is allowed may still wait, for its plan or its time
	if !v.needsApproval() || !r.isStep() && r.findGrant(tx, p.policy, v) {
		return r, VerdictAllow
	}
	if r.Reason = r.putToPeople(tx, p.policy, v); r.Reason != "" {
		return r, VerdictBlocked
	}
	r.Precedent = precedent(tx, p.action, r)
	return r, VerdictApprove
}

func (r record) proposalEntry(name event.Name) auditEntry {
	entry := r.entry(name)
	entry.Channel, entry.Budgets, entry.Needs, entry.Arguments, entry.Facts = r.Channel, r.Budgets, r.Needs, r.Arguments, r.Facts
	entry.NotBefore, entry.Prompt, entry.Recipient = r.NotBefore, r.Prompt, r.ResultDelivery.Person
	entry.Origins, entry.Untrusted, entry.Labels = r.Read.Origins, new(!r.Read.OnlyTrusted), r.Read.Labels
	entry.FactForms, entry.assessment = r.FactForms, r.assessed
	return entry
}
