package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// MaxReason is the longest reason or question, in characters, that a decision can carry.
	MaxReason = 1000

	maxQuestions = 10 // about one request
)

// A Choice is what a person wants done with a request.
type Choice string

// The choices.
const (
	Approve         Choice = "approve"
	ApproveAndGrant Choice = "grant" // approve, and give the grant that the request offers
	Deny            Choice = "deny"
	Ask             Choice = "ask" // put Reason to the agent as a question, and decide nothing
	Cancel          Choice = "cancel"
	Revoke          Choice = "revoke" // end the grant that the request gave

	// These record what really happened to an [Unknown] request.
	WasApplied    Choice = "was_applied"
	WasNotApplied Choice = "was_not_applied"
)

var choices = []Choice{Approve, ApproveAndGrant, Deny, Ask, Cancel, Revoke, WasApplied, WasNotApplied}

// Approves reports whether the choice is a vote in favour.
func (c Choice) Approves() bool { return c == Approve || c == ApproveAndGrant }

func (c Choice) resolves() bool { return c == WasApplied || c == WasNotApplied }

// A Decision is a choice as it arrived at a door.
type Decision struct {
	// Account must come from the door's own authentication.
	Account identity.Account
	// Request is an ID or the tail of one.
	Request string
	Choice  Choice
	Reason  string
	// Route names the door, for the audit log. It changes no check.
	Route string
	// Shown is the door's word that this person had the whole request before them.
	Shown bool
	// SignedIn is the door's word of when this person proved who they are to the
	// company's identity provider, in order to make this decision.
	SignedIn time.Time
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

// Decide checks a decision, applies it if it counts and audits it either way. tx
// must hold the request's [Locks] and at least one lock of the door's own.
func (s *Service) Decide(tx *store.Tx, d Decision) Ruling {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, d.Account)
	r, missing := find(tx, d.Request)
	r = s.catchUp(tx, policy.Directory, r) // a timer may be late; a deadline is not
	refusal := cmp.Or(identify(caller), missing)
	if refusal == "" {
		refusal = admit(tx, policy, caller, r, d)
	}

	entry := r.entry("decision")
	entry.Person, entry.Account, entry.Route, entry.SignedIn = caller.Person.Name, d.Account, d.Route, d.SignedIn
	if slices.Contains(choices, d.Choice) {
		entry.Choice = d.Choice
	}
	if refusal != "" {
		entry.Event, entry.Refusal = "decision_refused", refusal
		audit(tx, entry)
		if refusal == DefinitionChanged {
			s.settle(tx, r, Stale, definitionChanged) // nobody can approve it any more
		}
		return policy.refuse(refusal, r, d)
	}
	entry.Reason = d.Reason
	audit(tx, entry)
	return Ruling{Message: fmt.Sprintf(s.count(tx, policy, r, d.Choice, d.vote(tx, caller)), r.ID)}
}

func identify(caller identity.Caller) Refusal {
	switch {
	case caller.Person.Name == "":
		return UnknownPerson
	case caller.Deactivated:
		return Deactivated
	case caller.Service:
		return NotAPerson
	}
	return ""
}

// admit holds every condition on a decision.
func admit(tx *store.Tx, policy *Policy, caller identity.Caller, r record, d Decision) Refusal {
	open, seats := r.State == Pending, anySeat(r.Needs)
	stopsHeld := r.idle() && (d.Choice == Deny || d.Choice == Cancel)
	if stopsHeld || d.Choice == Revoke || d.Choice.resolves() {
		// None of these makes anything run, so admins may too.
		open, seats.Roles = stopsHeld || d.Choice == Revoke || r.State == Unknown, union(seats.Roles, policy.Admins)
	}
	requester := r.requestedBy(caller.Person)
	switch {
	case !caller.Known():
		return identify(caller)
	case !slices.Contains(choices, d.Choice), utf8.RuneCountInString(d.Reason) > MaxReason, !utf8.ValidString(d.Reason),
		d.Choice == Ask && strings.TrimSpace(d.Reason) == "":
		return Malformed
	case !open:
		return AlreadySettled
	case d.Choice == Revoke && !r.Grant.view().Live():
		return NoGrant
	case requester && (d.Choice == Cancel || d.Choice == Revoke):
		return ""
	case d.Choice == Cancel:
		return NotRequester
	case slices.ContainsFunc(r.barred(tx, policy.Directory), caller.Person.Is):
		return OwnRequest
	case !seats.admits(tx, policy.Directory, caller):
		return LacksRole
	case stopsHeld, d.Choice == Revoke, d.Choice.resolves():
		return ""
	case d.Choice != Ask && r.votedOnBy(tx, policy.Directory, caller.Person):
		return AlreadyVoted
	case policy.current(r) == nil:
		return DefinitionChanged
	case d.Choice == Ask && r.Outside != "":
		return CannotAsk
	case d.Choice == Ask && len(r.Questions) >= maxQuestions:
		return TooManyQuestions
	case !d.Choice.Approves():
		return ""
	case d.Choice == ApproveAndGrant && r.Grant == nil:
		return NoGrant
	case !r.Delivered && !d.Shown:
		return NotDelivered
	}
	return policy.current(r).def.Rules[r.Rule-1].shortfall(d.vote(tx, caller))
}

// count applies a decision that was admitted. It returns what to tell the person, as a
// format for the request's ID.
func (s *Service) count(tx *store.Tx, policy *Policy, r record, choice Choice, vote Vote) string {
	switch choice {
	case Ask:
		r.Questions = append(r.Questions, vote)
		s.publish(tx, r, OnQuestion)
		return "Your question about request %s has gone to the agent, which answers in the request's thread."
	case Revoke:
		s.endGrant(tx, r, "It was revoked by "+vote.Person+".", vote)
		return "The grant of request %s is revoked."
	case Approve, ApproveAndGrant:
		r.Votes = append(r.Votes, vote)
		if r.carried(tx, policy.Directory, r.Needs, r.Votes) {
			r.give(tx, policy)
			r.overrule(tx)
			authorise(tx, &r)
		}
		s.publish(tx, r, OnVote)
	default:
		r.Closing = &vote
		closes := map[Choice]State{Deny: Denied, Cancel: Cancelled, WasApplied: Applied, WasNotApplied: Failed}
		s.settle(tx, r, closes[choice], "")
		if choice == Deny {
			denials.Put(tx, r.denial())
			s.endGrantsLike(tx, policy, r)
		}
	}
	return "Your decision on request %s is recorded."
}
