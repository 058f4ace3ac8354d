package approvals

import (
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

const (
	// MaxReason is the longest reason or question, in characters, that a decision can carry.
	MaxReason = 1000

	maxQuestions = 10 // about one request
)

// A Decision is a choice as it arrived at a door.
type Decision struct {
	// Account must come from the door's own authentication.
	Account identity.Account
	// Request is an ID or the tail of one.
	Request string
	Choice  Choice
	Reason  string
	// Items is for [LeaveOut]. It lists them by number, as in "2, 5-7".
	Items string
	// Arguments is for [Suggest]. It is a JSON object with the values to change; null takes one out.
	Arguments string
	// Typed is set if Reason is only what followed the ID on one line. An approval is then
	// refused if it reads as a change or as a second request.
	Typed bool
	// Route names the door, for the audit log. It changes no check.
	Route string
	// Shown is the door's word that this person had the whole request before them.
	Shown bool
	// GrantScope is the [Grant.Scope] that they were shown, if the door knows it. An edit can
	// change the offer, and [ApproveAndGrant] is then refused.
	GrantScope string
	// SignedIn is the door's word of when this person proved who they are to the
	// company's identity provider, in order to make this decision.
	SignedIn time.Time
	// Draft is set while the door has yet to ask for the Reason, the Items or the Arguments.
	// A draft that could not count,
	// whatever its words, is refused and audited as usual. Any other decides nothing.
	Draft bool

	// PrepareDecision sets these if it could not find out whose account this is, or whom the facts name.
	accountUnread, factsUnread bool
	// It sets this for a choice that proposes.
	followUp *Proposal
}

func (d Decision) vote(tx *store.Tx, caller identity.Caller) Vote {
	return Vote{Person: caller.Person.Name, Account: d.Account, Route: d.Route, Time: tx.Now(), Reason: d.Reason, SignedIn: d.SignedIn, Grants: d.Choice == ApproveAndGrant}
}

// A Ruling is the answer to a decision.
type Ruling struct {
	// Refusal is empty if the decision counted.
	Refusal Refusal
	// Message is for the person who decided.
	Message string
}

// Decide checks a decision, applies it if it counts and audits it either way. tx must
// hold the locks from [Service.PrepareDecision] and at least one lock of the door's own.
func (s *Service) Decide(tx *store.Tx, d Decision) Ruling {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, d.Account)
	r, missing := find(tx, d.Request)
	var ruling Ruling
	_ = s.change(tx, &r, func() error { // which fails only if this does
		ruling = s.decide(tx, policy, caller, &r, missing, d)
		return nil
	})
	return ruling
}

func (s *Service) decide(tx *store.Tx, policy *Policy, caller identity.Caller, r *record, missing Refusal, d Decision) Ruling {
	// A job may be late, but a deadline or an edit takes effect on time.
	rule, _ := d.Choice.ruleIn(r.phase())
	if rule.currentPolicy {
		s.applyEdit(tx, policy, r)
	}
	s.applyTimers(tx, policy.Directory, r)
	refusal := policy.refusal(tx, caller, *r, missing, d)
	var ruling Ruling
	if refusal != "" {
		ruling = policy.refuse(tx, refusal, *r, d)
	} else if d.Draft {
		return Ruling{}
	} else if why := s.followUpRefusal(tx, *r, caller, d); why != "" {
		refusal, ruling = NotProposed, Ruling{NotProposed, "Nothing was proposed. " + why}
	}

	entry := r.decisionEntry(rule.choice, d.vote(tx, caller))
	if refusal != "" {
		entry.Reason, entry.Event, entry.Refusal = "", event.DecisionRefused, refusal
		audit(tx, entry)
		if r.mustKeep(d, refusal) {
			r.keepNo(tx, d)
		}
		return ruling
	}
	if d.Choice.Approves() && !r.isPlan() {
		entry.QuorumMet = new(r.meetsQuorumWith(tx, policy.Directory, d.vote(tx, caller)))
	}
	if d.Choice == LeaveOut {
		entry.LeftOut, _ = readItemNumbers(d.Items, len(r.Items))
	}
	r.takeSnapshot(tx, d.Choice, caller.Person.Name)
	if d.Choice == Suggest {
		if r.Suggestion, _ = policy.suggestion(tx, *r, d); r.Suggestion != nil {
			r.OfferUntil, entry.Arguments, entry.Changes = r.deadline(), r.Suggestion.Arguments, r.Suggestion.Changes
		}
	}
	audit(tx, entry)
	return Ruling{Message: s.applyDecision(tx, policy, r, caller, d) + r.typedRemark(tx, d)}
}

// Check returns the refusal that [Service.Decide] would give now, if any, so that a
// door can offer only what will work. It changes and audits nothing.
func (s *Service) Check(tx *store.Tx, d Decision) Ruling {
	policy := s.cfg.Policy()
	r, missing := find(tx, d.Request)
	if refusal := policy.refusal(tx, policy.Directory.Identify(tx, d.Account), r, missing, d); refusal != "" {
		return policy.refuse(tx, refusal, r, d)
	}
	return Ruling{}
}

// applyDecision applies a decision that counts, and returns what to tell the person.
func (s *Service) applyDecision(tx *store.Tx, policy *Policy, r *record, caller identity.Caller, d Decision) string {
	rule, _ := d.Choice.ruleIn(r.phase())
	vote, recorded := d.vote(tx, caller), "Your decision on request "+r.ID+" is recorded."
	switch {
	case d.Choice == Ask:
		r.Questions = append(r.Questions, vote)
		s.publish(tx, r, OnQuestion)
		return "Your question about request " + r.ID + " has gone to the agent, which answers in the request's thread."
	case d.Choice == Revoke:
		s.endGrant(tx, r, grantRevoked, vote)
		return "The grant of request " + r.ID + " is revoked."
	case d.Choice == Deny && r.in(phase(Denied)):
		s.endOffer(tx, r)
		return "The change that was suggested for request " + r.ID + " can no longer be accepted."
	case d.Choice.Proposes():
		return s.proposeFollowUp(tx, policy, r, caller, d)
	case r.isPlan() && d.Choice.Approves():
		return recorded + s.approveSteps(tx, policy, r, vote)
	case r.isPlan():
		return recorded + s.stopSteps(tx, policy, r, d, vote)
	case d.Choice.Approves():
		s.addVote(tx, policy, r, vote)
	default:
		s.close(tx, policy, r, rule.causes, vote)
	}
	switch {
	case d.Choice != Suggest:
		return recorded
	case r.Suggestion == nil:
		return "Request " + r.ID + " is denied. Its action has been edited, so your values could not be passed on."
	}
	r.setTimer(tx)
	return "Request " + r.ID + " is denied, and a requester can now accept your values."
}

func (r *record) replaceVote(vote Vote) {
	r.Votes = append(filter(r.Votes, func(earlier Vote) bool { return earlier.Person != vote.Person }), vote)
}

func (s *Service) addVote(tx *store.Tx, policy *Policy, r *record, vote Vote) {
	r.replaceVote(vote)
	if counted, enough := r.countVotes(tx, policy.Directory, r.Votes); enough {
		r.keepVotes(counted)
		r.giveGrant(tx, policy)
		r.forgetPrecedent(tx)
		s.move(tx, r, quorumMet, "")
	}
	s.announceWait(tx, r, OnVote)
}

// close settles r by a person's word.
func (s *Service) close(tx *store.Tx, policy *Policy, r *record, why cause, vote Vote) {
	r.Closing = &vote
	if s.move(tx, r, why, ""); why == personDenied || why == personLeftOut {
		denials.Put(tx, r.denial())
		s.endGrantsLike(tx, policy, *r)
	}
}
