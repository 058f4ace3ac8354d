package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// A Call is an outsider's proposal.
type Call struct {
	Conversation string
	// For a plan, Action is [approvals.PlanAction] and Arguments are the plan.
	Action    string
	Arguments []byte
	// Words are shown in the thread as the agent's own, if a request is made.
	Words string

	// Key makes the call safe to repeat: another with the same Key finds the same request.
	Key string
	// Inferred stands in for a Key where the caller can give none. The same arguments then
	// find the same write, until shortly after [Service.Heard] or unless Again is its ID.
	Inferred bool
	Again    string
}

// A Rebuff is a call that made no request. Unless it is [KeyReused], it was audited.
type Rebuff struct {
	Cause  Cause
	Reason string
}

func (r *Rebuff) Error() string { return r.Reason }

// A Cause is a kind of [Rebuff].
type Cause string

// The causes.
const (
	NoSuchAction         Cause = "unknown_action"
	BadArguments         Cause = "invalid_arguments"
	KeyReused            Cause = "idempotency_key_reused"
	NoStanding           Cause = "owner_lacks_standing"
	NeedsPerson          Cause = "needs_person"
	TooManyConversations Cause = "too_many_conversations"
	ByPolicy             Cause = "refused"
)

// An outsideCall is a call on its way in.
type outsideCall struct {
	Call
	outsider Outsider
	settings *Settings
	thread   thread
	fresh    bool // the thread has not been stored yet

	request Errand
	earlier bool // request is an earlier call's
	rebuff  *Rebuff
}

// Propose makes a request for an outsider, or finds the one that an earlier call made.
// A call that is turned down returns a [*Rebuff], and does not use up its key.
func (s *Service) Propose(ctx context.Context, o Outsider, call Call) (e Errand, earlier bool, err error) {
	for {
		v := &outsideCall{Call: call, outsider: o, settings: s.cfg.Settings()}
		switch err := s.newOutsideCall(ctx, v); {
		case errors.Is(err, errThreadAppeared):
		case err != nil:
			return Errand{}, false, err
		case v.rebuff != nil:
			return Errand{}, false, v.rebuff
		default:
			return v.request, v.earlier, nil
		}
	}
}

func (s *Service) newOutsideCall(ctx context.Context, v *outsideCall) error {
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		link, known := v.link(tx)
		if v.thread, _ = threads.Get(tx, link.Thread); !known {
			v.thread, v.fresh = v.outsider.open(s.cfg.Store.NewID(), v.Conversation), true
		}
		return v.check(tx)
	})
	if err != nil || v.earlier {
		return err
	}
	// No fact is read for a call that is barred.
	var proposal *approvals.Proposal
	plan := isPlan(v.Action, s.cfg.Approvals.Actions())
	if v.rebuff == nil && !plan && !slices.ContainsFunc(s.Offered(v.outsider), func(a *approvals.Action) bool { return a.Name() == v.Action }) {
		v.rebuff = &Rebuff{NoSuchAction, fmt.Sprintf("There is no action %.64q.", v.Action)}
	}
	switch {
	case v.rebuff != nil:
		proposal = s.cfg.Approvals.Reject(v.Action, v.rebuff.Reason)
	case plan:
		proposal, err = s.cfg.Approvals.PreparePlan(ctx, v.origin(), v.Arguments, s.Offered(v.outsider))
	default:
		proposal, err = s.cfg.Approvals.PrepareFrom(ctx, v.origin(), v.Action, v.Arguments)
	}
	if err != nil {
		return err
	}
	err = s.commitOutsideCall(ctx, v, proposal)
	if over, rolledBack := errors.AsType[*unattendedError](err); rolledBack {
		v.rebuff = &Rebuff{ByPolicy, over.reason()}
		return s.commitOutsideCall(ctx, v, proposal) // which audits the refusal
	}
	return err
}

func (s *Service) commitOutsideCall(ctx context.Context, v *outsideCall, proposal *approvals.Proposal) error {
	before := *v
	return s.cfg.Store.Update(ctx, append(proposal.Locks(v.thread.ID), v.outsider.lock()), func(tx *store.Tx) error {
		*v = before // the transaction may run again
		if _, known := v.link(tx); known && v.fresh {
			return errThreadAppeared
		} else if known {
			v.thread, _ = threads.Get(tx, v.thread.ID)
		} else if v.fresh {
			v.thread = v.outsider.open(v.thread.ID, v.Conversation)
		}
		v.settings = s.cfg.Settings() // standing as it is now, not as it was before the facts were read
		if err := v.check(tx); err != nil || v.earlier {
			return err
		}
		return s.submitFor(tx, v, proposal)
	})
}

func (v *outsideCall) link(tx *store.Tx) (conversation, bool) {
	return conversations.Get(tx, conversation{Outsider: v.outsider.ID, Name: v.Conversation}.Key())
}

func (o Outsider) open(id, name string) thread {
	return thread{
		ID: id, Channel: o.Channel, Owner: o.Owner, Requesters: []identity.Person{o.Owner},
		Outside: &outside{Outsider: o.ID, Name: o.Name, Conversation: name},
	}
}

// check finds the request that v repeats, or else what bars it.
func (v *outsideCall) check(tx *store.Tx) (err error) {
	if err := v.outsider.Valid(tx); err != nil {
		return err
	}
	if v.request, v.earlier, err = v.findRepeat(tx); err != nil || v.earlier {
		v.rebuff = nil
	} else if v.rebuff == nil {
		v.rebuff = v.whyBlocked(tx)
	}
	return err
}

func (v *outsideCall) origin() approvals.Origin {
	t := v.thread
	origin := approvals.Origin{Channel: t.Channel, Requesters: t.Requesters, Outside: v.outsider.Name, Token: v.outsider.ID}
	if !v.fresh {
		origin.Thread, origin.Session = t.ID, t.Session
	}
	return origin
}

func (s *Service) submitFor(tx *store.Tx, v *outsideCall, proposal *approvals.Proposal) error {
	t, o, origin := &v.thread, v.outsider, v.origin()
	if v.rebuff != nil || proposal.Malformed() { // it opens no conversation, and wakes none
		if v.rebuff == nil {
			v.rebuff = &Rebuff{Cause: BadArguments}
		}
		origin.Barred = v.rebuff.Reason
		v.rebuff.Reason = s.cfg.Approvals.Submit(tx, proposal, origin).Reason
		s.announceWait(tx, t, v.rebuff)
		return nil
	}
	if v.fresh {
		conversations.Put(tx, conversation{o.ID, v.Conversation, t.ID})
		o.noteOpening(tx)
		threads.Put(tx, *t) // the door asks for its channel when it hears of the request
	}
	s.wake(tx, v.settings, t)
	origin.Thread, origin.Session = t.ID, t.Session
	r := s.cfg.Approvals.Submit(tx, proposal, origin)
	turn := t.Last + 1
	t.record(tx, turn, entry{Kind: Called, Arguments: fmt.Sprintf("%.65536s", v.Arguments), Result: resultOf(r)})
	if r.ID == "" {
		v.rebuff = &Rebuff{ByPolicy, r.Reason}
		threads.Put(tx, *t)
		return nil
	}
	speaks := strings.TrimSpace(v.Words) != ""
	weight := unattendedWeight(r, speaks)
	if t.Unattended+weight > maxUnattended {
		return &unattendedError{weight, maxUnattended - t.Unattended}
	}
	t.Unattended += weight
	if speaks {
		t.record(tx, turn, entry{Kind: Replied, Text: v.Words})
		s.cfg.Door.Say(tx, t.place(), Speech{ID: r.ID + ".words", Agent: o.Name, Markdown: v.Words, Labelled: len(r.Labels) > 0})
	}
	threads.Put(tx, *t)
	outsideRequests.Put(tx, t.errand(r.ID))
	v.request = Errand{r, v.Conversation}
	v.remember(tx)
	return nil
}
