package approvals

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/approvals/internal/policy"
	"github.com/countersign-dev/countersign/internal/memory"
	"github.com/countersign-dev/countersign/store"
)

// factsTimeout bounds the reading of all of a proposal's facts.
const factsTimeout = 2 * time.Minute

// A Proposal has been checked as far as it can be outside a transaction.
type Proposal struct {
	policy *Policy
	action *Action
	record record
	inputs Inputs
	// These two are only for a dry run.
	spent    map[string]int64
	supposed *Supposed
	// labels are those that it was checked against. readFacts is set once it has tried to read any.
	labels    []string
	readFacts bool
	// refusal stops it before policy. flaw stops it only if policy would not: a rule
	// that denies has the better explanation, such as that there is no such ticket.
	refusal, flaw string
	firstUse      bool // of this policy version

	steps []*Proposal // of a plan
	basis int         // of a follow-up: the revision of the request that it was made from
}

// Prepare checks the arguments, reads the facts and writes the card. It stores nothing.
// A proposal that is to be refused is no error. Where labels are in use, call [Service.PrepareFrom].
func (s *Service) Prepare(ctx context.Context, action string, arguments []byte) (*Proposal, error) {
	return s.PrepareFrom(ctx, Origin{}, action, arguments)
}

// PrepareFrom is [Service.Prepare] with labels checked before any fact is read. Of origin it needs
// the Thread and the Channel, and for an outside agent also Outside and the Requesters.
func (s *Service) PrepareFrom(ctx context.Context, origin Origin, action string, arguments []byte) (*Proposal, error) {
	return s.prepareOne(ctx, s.cfg.Policy(), Case{Action: action, Arguments: arguments, Origin: origin})
}

func (s *Service) prepareOne(ctx context.Context, policy *Policy, c Case) (*Proposal, error) {
	a := policy.action(c.Action)
	if a == nil {
		return s.Reject(c.Action, noSuchAction(c.Action)), nil
	}
	labels, err := s.labelsAfter(ctx, c, a)
	barred := a.refusesLabels(labels)
	if err == nil && barred == "" {
		barred, err = s.checkConversation(ctx, c, labels)
	}
	if err != nil {
		return nil, err
	}
	return s.prepareUnder(ctx, policy, c, labels, barred)
}

// prepareUnder takes an action that exists. If it is barred, only its arguments are read.
func (s *Service) prepareUnder(ctx context.Context, policy *Policy, c Case, labels []string, barred string) (*Proposal, error) {
	p, action := &Proposal{policy: policy, action: policy.action(c.Action), spent: c.Spent, supposed: c.Read, labels: labels}, c.Action
	p.record.Action, p.record.PolicyVersion, p.record.Target = action, p.action.Version(), p.action.def.Runner.Target()
	_, p.record.Remote = p.action.def.Runner.(Remote)
	if h, is := p.action.def.Runner.(Handover); is {
		p.record.RedeemWithin = max(h.Within.Milliseconds(), 1)
	}
	if p.action.def.Returns.To != "" && s.cfg.SendResult == nil && c.Read == nil {
		barred = "This action's result goes to people, and this server has no way to send it."
	}
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		_, known := definitions.Get(tx, p.action.Version())
		if p.firstUse = !known; isPaused(tx, action) {
			barred = "An admin has paused this action. Nothing can be proposed until they resume it."
		}
		return nil
	})
	if err == nil {
		p.refusal = s.readInputs(ctx, p, c, barred)
	}
	return p, err
}

func noSuchAction(name string) string  { return fmt.Sprintf("There is no action %.64q.", name) }
func argumentsMisfit(err error) string { return fmt.Sprintf("The arguments do not fit: %v.", err) }

// Reject returns a proposal that is refused for the door's own reason, with no fact read.
func (s *Service) Reject(action, reason string) *Proposal {
	return &Proposal{policy: s.cfg.Policy(), record: record{frozen: frozen{Action: fmt.Sprintf("%.64s", action)}}, refusal: reason}
}

// readInputs fills in p and returns the reason to refuse it, if there is one.
func (s *Service) readInputs(ctx context.Context, p *Proposal, c Case, barred string) (refusal string) {
	a, r := p.action, &p.record
	ctx, cancel := context.WithTimeout(ctx, factsTimeout)
	defer cancel()
	hold := memory.ForRequest()
	defer hold.Release()
	args, size, err := a.parseArguments(ctx, hold, c.Arguments)
	if errors.Is(err, memory.ErrNoRoom) {
		return "The server is too busy with other large requests just now. Try again later."
	} else if err != nil {
		return argumentsMisfit(err)
	}
	in := Inputs{policy.Inputs{Args: args}}
	if r.Arguments = in.Arguments(); barred != "" {
		return barred
	}

	p.readFacts = true
	in, err = a.readAndKeepFacts(ctx, hold, size, in, c.Facts)
	if _, permanent := errors.AsType[*Failure](err); permanent {
		return fmt.Sprintf("The facts could not be read (%v).", err)
	} else if err != nil {
		s.cfg.Logger.Error("cannot read facts", "action", r.Action, "error", err)
		return "The facts could not be read just now. Try again later; the server's log has the cause."
	}
	p.inputs, r.Facts, r.FactForms = in, jsonvalue.Canonical(in.values.Facts), in.values.Forms()
	p.flaw = a.complete(r, in)
	return ""
}

// complete sets all of r that follows from its inputs alone, or says what cannot be.
func (a *Action) complete(r *record, in Inputs) (flaw string) {
	if flaw := a.setClaims(r, in); flaw != "" {
		return flaw
	}
	written, err := a.card.Write(in.values)
	if r.Card, r.Amounts = cardOf(written), written.Amounts; err != nil {
		return fmt.Sprintf("The card could not be written (%v). An admin has to correct its template.", err)
	}
	return ""
}

// setClaims sets what r would hold while it is open, or says why it could not run.
func (a *Action) setClaims(r *record, in Inputs) (flaw string) {
	var err error
	if r.Charges, err = a.charges(in); err != nil {
		return err.Error()
	}
	if vetter, ok := a.def.Runner.(Vetter); ok {
		if err := vetter.Vet(in); err != nil {
			return fmt.Sprintf("It could not be carried out with these values (%.300s).", err)
		}
	}
	if r.OnceKey, r.Queue, err = a.compiled.Keys(in.values); err != nil {
		return err.Error()
	}
	return ""
}

// Locks returns what a transaction must hold to submit p in thread.
func (p *Proposal) Locks(thread string) []store.Lock {
	r := p.record
	r.Thread = thread
	locks := r.locks()
	for _, first := range p.firstUses() {
		locks = append(locks, frozenDefinition{Version: first.action.Version()}.Lock())
	}
	return locks
}

// firstUses returns p, or those of its steps, whose policy version has not been recorded.
func (p *Proposal) firstUses() []*Proposal {
	return filter(append([]*Proposal{p}, p.steps...), func(p *Proposal) bool { return p.firstUse })
}

// Fingerprint is the same for two proposals of the same write. It is empty for a read, which is
// harmless to repeat unless its result is sent, and for arguments that do not fit.
func (p *Proposal) Fingerprint() string {
	if p.record.Target == "" && !p.sendsResult() || p.record.Arguments == nil {
		return ""
	}
	return digest(p.record.Action + string(p.record.Arguments))
}

// Malformed reports whether p names no action, or has arguments that do not fit its own.
func (p *Proposal) Malformed() bool { return p.record.Arguments == nil }
