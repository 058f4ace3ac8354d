package approvals

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// MaxReason is the longest reason, in characters, that a decision can carry.
const MaxReason = 1000

// A Choice is what a person wants done with a request.
type Choice string

// The choices. The last two record what really happened to an [Unknown] request.
const (
	Approve       Choice = "approve"
	Deny          Choice = "deny"
	Cancel        Choice = "cancel"
	WasApplied    Choice = "was_applied"
	WasNotApplied Choice = "was_not_applied"
)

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
}

// A Refusal is why a decision did not count.
type Refusal string

// The refusals, in the order in which they are checked.
const (
	UnknownPerson     Refusal = "unknown_person"
	Deactivated       Refusal = "deactivated"
	NoSuchRequest     Refusal = "no_such_request"
	AmbiguousID       Refusal = "ambiguous_id"
	Malformed         Refusal = "malformed"
	AlreadySettled    Refusal = "already_settled"
	NotRequester      Refusal = "not_requester"
	OwnRequest        Refusal = "own_request"
	LacksRole         Refusal = "lacks_role"
	AlreadyVoted      Refusal = "already_voted"
	DefinitionChanged Refusal = "definition_changed"
	NotDelivered      Refusal = "not_delivered"
)

// A Ruling is the answer to a decision.
type Ruling struct {
	// Refusal is empty if the decision counted.
	Refusal Refusal
	// Message is for the person who decided.
	Message string
}

const definitionChanged = "The action's definition changed after this was proposed."

// Decide checks a decision, applies it if it counts and audits it either way. tx
// must hold the request's [Locks] and at least one lock of the door's own.
func (s *Service) Decide(tx *store.Tx, d Decision) Ruling {
	policy := s.cfg.Policy()
	caller := policy.Directory.Identify(tx, d.Account)
	r, missing := find(tx, d.Request)
	if r.State == Pending && !tx.Now().Before(r.Expires) {
		s.settleExpired(tx, r) // its timer is late; the deadline is not
		r.State = Expired
	}
	refusal := admit(tx, policy, caller, r, missing, d)

	entry := r.entry("decision")
	entry.Person, entry.Account, entry.Route, entry.Choice = caller.Person.Name, d.Account, d.Route, d.Choice
	if refusal != "" {
		entry.Event, entry.Refusal = "decision_refused", refusal
		audit(tx, entry)
		if refusal == DefinitionChanged {
			s.settle(tx, r, Stale, definitionChanged) // nobody can approve it any more
		}
		return Ruling{refusal, refusal.explain(r, d)}
	}
	entry.Reason = d.Reason
	audit(tx, entry)
	s.count(tx, policy, r, d.Choice, Vote{caller.Person.Name, d.Account, d.Route, tx.Now(), d.Reason})
	return Ruling{Message: fmt.Sprintf("Your decision on request %s is recorded.", r.ID)}
}

// admit holds every condition on a decision.
func admit(tx *store.Tx, policy *Policy, caller identity.Caller, r record, missing Refusal, d Decision) Refusal {
	open, deciding := Pending, roles(r.Needs)
	if d.Choice.resolves() {
		open, deciding = Unknown, append(deciding, policy.Admins...)
	}
	switch {
	case caller.Person.Name == "":
		return UnknownPerson
	case caller.Deactivated:
		return Deactivated
	case missing != "":
		return missing
	case !slices.Contains([]Choice{Approve, Deny, Cancel, WasApplied, WasNotApplied}, d.Choice),
		utf8.RuneCountInString(d.Reason) > MaxReason:
		return Malformed
	case r.State != open:
		return AlreadySettled
	case d.Choice == Cancel && r.requestedBy(caller.Person):
		return ""
	case d.Choice == Cancel:
		return NotRequester
	case r.requestedBy(caller.Person):
		return OwnRequest
	case !policy.Directory.Holds(tx, caller, deciding):
		return LacksRole
	case d.Choice.resolves():
		return ""
	case r.votedOnBy(caller.Person):
		return AlreadyVoted
	case policy.current(r) == nil:
		return DefinitionChanged
	case d.Choice == Approve && !r.Delivered && !d.Shown:
		return NotDelivered
	}
	return ""
}

// count applies a decision that was admitted.
func (s *Service) count(tx *store.Tx, policy *Policy, r record, choice Choice, vote Vote) {
	if choice != Approve {
		r.Closing = &vote
		closes := map[Choice]State{Deny: Denied, Cancel: Cancelled, WasApplied: Applied, WasNotApplied: Failed}
		s.settle(tx, r, closes[choice], "")
		return
	}
	r.Votes = append(r.Votes, vote)
	if r.carried(tx, policy.Directory, r.Needs) {
		authorise(tx, &r)
	}
	s.publish(tx, r)
}

func (f Refusal) explain(r record, d Decision) string {
	switch f {
	case UnknownPerson:
		return fmt.Sprintf("Your account is not in Countersign's directory, so you cannot decide anything. If it should be, send your admin this account ID: %s.", d.Account)
	case Deactivated:
		return "Your account is deactivated, so you cannot decide anything."
	case NoSuchRequest:
		return fmt.Sprintf("There is no request with that ID. Give the whole ID from the card, or at least its last %d characters.", MinTail)
	case AmbiguousID:
		return "More than one request ends that way. Give more of the ID."
	case Malformed:
		return fmt.Sprintf("That decision was not understood. A reason can be at most %d characters long.", MaxReason)
	case AlreadySettled:
		return fmt.Sprintf("Request %s is already %s, so your decision changed nothing.", r.ID, r.State)
	case NotRequester:
		return "Only someone who asked for a request can cancel it. A decider can deny it."
	case OwnRequest:
		return fmt.Sprintf("You are a requester of this, and nobody may decide their own request. Someone else has to. To withdraw it, tell me: cancel %s", r.ID)
	case LacksRole:
		return fmt.Sprintf("You do not hold a role that may decide this request. It needs: %s.", listOr(roles(r.Needs), "an admin"))
	case AlreadyVoted:
		return "You have already approved this request. It needs a different person too."
	case DefinitionChanged:
		return definitionChanged + " Nothing was applied; ask for it again."
	default:
		return "The whole request has not been shown yet. Approve it once its card is there."
	}
}
