package approvals

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// factsTimeout bounds the reading of all of a proposal's facts.
const factsTimeout = 2 * time.Minute

// A Proposal has been checked as far as it can be outside a transaction.
type Proposal struct {
	policy   *Policy
	action   *Action
	record   record
	verdict  verdict
	refusal  string
	firstUse bool // of this policy version
}

// An Origin says where a proposal came from.
type Origin struct {
	Thread     string
	Session    string
	Requesters []identity.Person
	// Barred, if set, is the door's reason to refuse it whatever policy says.
	Barred string
}

// Prepare checks the arguments, reads the facts, runs policy and writes the card.
// It stores nothing. A proposal that is to be refused is no error.
func (s *Service) Prepare(ctx context.Context, action string, arguments []byte) (*Proposal, error) {
	p := &Proposal{policy: s.cfg.Policy()}
	if p.action = p.policy.action(action); p.action == nil {
		return s.Reject(action, fmt.Sprintf("There is no action %.64q.", action)), nil
	}
	p.record = record{Action: action, PolicyVersion: p.action.version, Target: p.action.def.Runner.Target()}
	_, p.record.Remote = p.action.def.Runner.(Remote)
	p.refusal = s.examine(ctx, p, arguments)
	return p, s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		_, known := definitions.Get(tx, p.action.version)
		p.firstUse = !known
		return nil
	})
}

// Reject returns a proposal that is refused for the door's own reason, with no fact read.
func (s *Service) Reject(action, reason string) *Proposal {
	return &Proposal{policy: s.cfg.Policy(), record: record{Action: fmt.Sprintf("%.64s", action)}, refusal: reason}
}

// examine fills in p and returns the reason to refuse it, if there is one.
func (s *Service) examine(ctx context.Context, p *Proposal, arguments []byte) (refusal string) {
	a, r := p.action, &p.record
	in, err := a.parseArguments(arguments)
	if err != nil {
		return fmt.Sprintf("The arguments do not fit: %v.", err)
	}
	r.Arguments = in.Arguments()

	ctx, cancel := context.WithTimeout(ctx, factsTimeout)
	defer cancel()
	in, err = a.readFacts(ctx, in)
	if _, permanent := errors.AsType[*Failure](err); permanent {
		return fmt.Sprintf("The facts could not be read (%v).", err)
	} else if err != nil {
		s.cfg.Logger.Error("cannot read facts", "action", r.Action, "error", err)
		return "The facts could not be read just now. Try again later; the server's log has the cause."
	}
	r.Facts = canonical(in.facts)

	variables := a.variables(in)
	p.verdict = a.judge(variables)
	r.Rule, r.Needs = p.verdict.place, p.verdict.Approve
	switch {
	case p.verdict.Deny != "":
		return p.verdict.Deny
	case p.verdict.gated() && len(r.Arguments) > maxReadable:
		return fmt.Sprintf("The arguments are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	case p.verdict.gated() && len(r.Facts) > maxReadable:
		return fmt.Sprintf("The facts are over %d KiB, too long to ask a person to read.", maxReadable>>10)
	}
	if vetter, ok := a.def.Runner.(Vetter); ok {
		if err := vetter.Vet(in); err != nil {
			return fmt.Sprintf("It could not be carried out with these values (%.300s).", err)
		}
	}
	if a.oncePer != nil {
		if r.OnceKey, err = a.oncePer.key(variables); err != nil {
			return fmt.Sprintf("once_per could not be evaluated (%.200s), which counts as a denial.", err)
		}
	}
	if a.oneAtATime != nil {
		if r.Queue, err = a.oneAtATime.key(variables); err != nil {
			return fmt.Sprintf("one_at_a_time could not be evaluated (%.200s), which counts as a denial.", err)
		}
	}
	if r.Card, err = a.writeCard(in); err != nil {
		return fmt.Sprintf("The card could not be written (%v). An admin has to correct its template.", err)
	}
	return ""
}

// Locks returns what a transaction must hold to submit p in thread.
func (p *Proposal) Locks(thread string) []store.Lock {
	r := p.record
	r.Thread = thread
	if p.firstUse {
		return append(r.locks(), frozenDefinition{Version: r.PolicyVersion}.Lock())
	}
	return r.locks()
}

// Fingerprint is the same for two proposals of the same write. It is empty for a
// read, which is harmless to repeat, and for arguments that do not fit.
func (p *Proposal) Fingerprint() string {
	if p.record.Target == "" || p.record.Arguments == nil {
		return ""
	}
	return digest(p.record.Action + string(p.record.Arguments))
}

// Submit records a proposal. The request returned is [Pending] or [Approved], or
// else it is [Refused], has no ID and was only audited.
func (s *Service) Submit(tx *store.Tx, p *Proposal, origin Origin) Request {
	r := p.record
	r.Thread, r.Session, r.Created = origin.Thread, origin.Session, tx.Now()
	for _, person := range origin.Requesters {
		// Both the accounts that they spoke from and those that they have now.
		accounts := slices.Concat(person.Accounts, p.policy.Directory.Accounts(tx, person.Name))
		slices.Sort(accounts)
		r.Requesters = append(r.Requesters, identity.Person{Name: person.Name, Accounts: slices.Compact(accounts)})
	}
	if p.firstUse {
		recordDefinition(tx, p.action)
	}
	if refusal := cmp.Or(origin.Barred, p.refusal, obstacle(tx, p.policy.Directory, &r)); refusal != "" {
		entry := r.entry("proposal_refused")
		entry.Reason, entry.Arguments, entry.Facts = refusal, r.Arguments, r.Facts
		audit(tx, entry)
		return Request{Thread: r.Thread, Action: r.Action, State: Refused, Reason: refusal}
	}

	r.ID = s.cfg.Store.NewID()
	tails.Put(tx, tail{r.ID, r.Thread})
	openRequests.Put(tx, openRequest{r.Thread, r.ID})
	if r.OnceKey != "" {
		reservations.Put(tx, r.reservation())
	}
	entry := r.entry("allowed")
	if p.verdict.gated() {
		entry.Event = "proposed"
		r.State, r.Expires = Pending, tx.Now().Add(p.verdict.Expires)
		expiries.At(tx, r.Expires, requestJob{r.ID})
	} else {
		authorise(tx, &r)
	}
	entry.Needs, entry.Arguments, entry.Facts = r.Needs, r.Arguments, r.Facts
	audit(tx, entry)
	s.publish(tx, r)
	return r.view()
}

// obstacle returns what stands in the way of a proposal that policy accepts. It
// notes the deciders on r.
func obstacle(tx *store.Tx, dir *identity.Directory, r *record) string {
	if len(r.Requesters) == 0 {
		return "Nobody asked for this."
	}
	if r.OnceKey != "" {
		if held, taken := reservations.Get(tx, r.reservation().Slot); taken {
			other, _ := requests.Get(tx, held.Request)
			return fmt.Sprintf("This can be done only once for %.100q, and request %s for it is %s.", r.OnceKey, other.ID, other.State)
		}
	}
	var candidates []identity.Caller
	for _, person := range dir.Holders(tx, roles(r.Needs)) {
		if !r.requestedBy(person) {
			r.Deciders = append(r.Deciders, person)
			candidates = append(candidates, identity.Caller{Person: person})
		}
	}
	if !met(tx, dir, r.Needs, candidates) {
		return fmt.Sprintf("Too few people could approve this. It needs %s, and nobody who has directed the agent in this thread may approve. That leaves: %s.",
			describeNeeds(r.Needs), listOr(names(r.Deciders), "nobody"))
	}
	return ""
}

// recordDefinition lets an auditor read what a policy version stood for.
func recordDefinition(tx *store.Tx, a *Action) {
	if _, known := definitions.Get(tx, a.version); !known {
		definitions.Put(tx, frozenDefinition{a.version, a.frozen})
		audit(tx, auditEntry{Event: "policy", Action: a.Name(), PolicyVersion: a.version, Definition: a.frozen})
	}
}
