package approvals

import (
	"slices"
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
	// Draft is set while the door has yet to ask for the Reason. A draft that could not count,
	// whatever its words, is refused and audited as usual. Any other decides nothing.
	Draft bool

	// PrepareDecision sets these if it could not find out whose account this is, or whom the facts name.
	accountUnread, factsUnread bool
}

func (d Decision) vote(tx *store.Tx, caller identity.Caller) Vote {
	return Vote{caller.Person.Name, d.Account, d.Route, tx.Now(), d.Reason, d.SignedIn, d.Choice == ApproveAndGrant}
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
	// A job may be late, but a deadline or an edit takes effect on time.
	rule, _ := d.Choice.ruleIn(r.phase())
	if rule.currentPolicy {
		s.applyEdit(tx, policy, &r)
	}
	s.applyTimers(tx, policy.Directory, &r)
	refusal := policy.refusal(tx, caller, r, missing, d)

	entry := r.entry(event.Decision)
	entry.Person, entry.Account, entry.Route, entry.SignedIn, entry.Choice = caller.Person.Name, d.Account, d.Route, d.SignedIn, rule.choice
	if refusal != "" {
		entry.Event, entry.Refusal = event.DecisionRefused, refusal
		audit(tx, entry)
		if r.mustKeep(d, refusal) {
			r.keepNo(tx, d)
		}
		return policy.refuse(tx, refusal, r, d)
	}
	if d.Draft {
		return Ruling{}
	}
	entry.Reason = d.Reason
	audit(tx, entry)
	return Ruling{Message: s.applyDecision(tx, policy, &r, d.Choice, d.vote(tx, caller)) + r.typedRemark(tx, d)}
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
func (s *Service) applyDecision(tx *store.Tx, policy *Policy, r *record, choice Choice, vote Vote) string {
	rule, _ := choice.ruleIn(r.phase())
	r.takeSnapshot(tx, choice, vote.Person)
	switch choice {
	case Ask:
		r.Questions = append(r.Questions, vote)
		s.publish(tx, r, OnQuestion)
		return "Your question about request " + r.ID + " has gone to the agent, which answers in the request's thread."
	case Revoke:
		s.endGrant(tx, r, grantRevoked, vote)
		return "The grant of request " + r.ID + " is revoked."
	case Approve, ApproveAndGrant:
		r.Votes = append(slices.DeleteFunc(r.Votes, func(earlier Vote) bool { return earlier.Person == vote.Person }), vote)
		if counted, enough := r.countVotes(tx, policy.Directory, r.Votes); enough {
			r.keepVotes(counted)
			r.giveGrant(tx, policy)
			r.forgetPrecedent(tx)
			s.move(tx, r, rule.causes, "")
		}
		s.publish(tx, r, OnVote)
	default:
		r.Closing = &vote
		if s.move(tx, r, rule.causes, ""); choice == Deny {
			denials.Put(tx, r.denial())
			s.endGrantsLike(tx, policy, *r)
		}
	}
	return "Your decision on request " + r.ID + " is recorded."
}
