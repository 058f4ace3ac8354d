package approvals

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// This file says who may cause what. lifecycle.go says what follows from it. Besides the
// choices in the table, admins pause and resume, and an outside agent withdraws or redeems
// its own request.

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

// parties are those who may make a choice. A requester never counts as a decider or an admin.
type parties struct{ requesters, deciders, admins bool }

// A choiceRule says when a choice counts.
type choiceRule struct {
	choice Choice
	in     []phase // nil for every phase
	by     parties
	// confirmed is set if the chat system must first confirm the person's account and groups.
	// A choice without it is a no: it goes by the last known roles, whatever is down.
	confirmed bool
	// currentPolicy is set if the request must first be judged under the action as it is now.
	currentPolicy bool
	// causes is the move that follows: for an approval, once the quorum is met.
	causes cause
}

var choiceRules = []choiceRule{
	{choice: Approve, in: []phase{waiting}, by: parties{deciders: true}, confirmed: true, currentPolicy: true, causes: quorumMet},
	{choice: ApproveAndGrant, in: []phase{waiting}, by: parties{deciders: true}, confirmed: true, currentPolicy: true, causes: quorumMet},
	{choice: Deny, in: []phase{waiting}, by: parties{deciders: true}, causes: personDenied},
	{choice: Deny, in: ready, by: parties{deciders: true, admins: true}, causes: personDenied},
	{choice: Ask, in: []phase{waiting}, by: parties{deciders: true}, confirmed: true, currentPolicy: true},
	{choice: Cancel, in: stoppable, by: parties{requesters: true}, causes: personCancelled},
	{choice: Revoke, by: parties{requesters: true, deciders: true, admins: true}},
	{choice: WasApplied, in: []phase{unknown}, by: parties{deciders: true, admins: true}, confirmed: true, causes: personSawApplied},
	{choice: WasNotApplied, in: []phase{unknown}, by: parties{deciders: true, admins: true}, confirmed: true, causes: personSawFailed},
}

// Approves reports whether the choice is a vote in favour.
func (c Choice) Approves() bool { return c == Approve || c == ApproveAndGrant }

// Stops reports whether the choice is a no: one that only ever keeps something from running.
func (c Choice) Stops() bool {
	rule, _ := c.ruleIn("")
	return rule.choice != "" && !rule.confirmed
}

// ruleIn returns the choice's rule for a phase. If the choice does not count there, it
// returns a rule for another phase, or the zero rule for what is no choice at all.
func (c Choice) ruleIn(p phase) (rule choiceRule, counts bool) {
	for _, candidate := range choiceRules {
		if candidate.choice == c {
			if rule = candidate; rule.in == nil || slices.Contains(rule.in, p) {
				return rule, true
			}
		}
	}
	return rule, false
}

// refusal returns why caller may not make decision d, or "" if they may. It is the only
// check of a decision. missing says why r was not found, if it was not.
func (p *Policy) refusal(tx *store.Tx, caller identity.Caller, r record, missing Refusal, d Decision) Refusal {
	if missing != "" {
		return cmp.Or(callerRefusal(caller), missing)
	}
	refusal := p.choiceRefusal(tx, caller, r, d)
	if d.Choice.Stops() && (refusal == UnknownPerson && d.accountUnread || refusal == LacksRole && d.factsUnread) {
		refusal = RolesUnknown
	} else {
		refusal = cmp.Or(callerRefusal(caller), refusal) // a stranger learns nothing of the request
	}
	if d.Draft && (refusal == ReasonRequired || r.mustKeep(d, refusal)) {
		return "" // it may count once it is finished
	}
	return refusal
}

func callerRefusal(caller identity.Caller) Refusal {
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

func (p *Policy) choiceRefusal(tx *store.Tx, caller identity.Caller, r record, d Decision) Refusal {
	rule, counts := d.Choice.ruleIn(r.phase())
	switch {
	case rule.choice == "", !d.wellFormed():
		return Malformed
	case !counts && rule.currentPolicy && r.Cause == actionChanged:
		return DefinitionChanged
	case !counts && d.Choice.Stops() && r.in(running): // it is kept, in case nothing gets written
		return cmp.Or(p.partyRefusal(tx, caller, r, rule), AlreadySettled)
	case !counts:
		return AlreadySettled
	case d.Choice == Revoke && !r.grantInForce(tx):
		return NoGrant
	}
	if refusal := p.partyRefusal(tx, caller, r, rule); refusal != "" {
		return refusal
	}
	switch {
	case d.Choice == Ask:
		return r.questionRefusal()
	case d.Choice.Approves():
		return r.voteRefusal(tx, p.Directory, caller, d)
	}
	return ""
}

func (d Decision) wellFormed() bool {
	return utf8.ValidString(d.Reason) && utf8.RuneCountInString(d.Reason) <= MaxReason && (d.Choice != Ask || d.Draft || strings.TrimSpace(d.Reason) != "")
}

// partyRefusal returns why caller is not among those who may make the rule's choice, or "".
func (p *Policy) partyRefusal(tx *store.Tx, caller identity.Caller, r record, rule choiceRule) Refusal {
	dir, allowed := p.directoryFor(rule.confirmed), p.allowedBy(rule, r)
	switch {
	case !caller.Known():
		return callerRefusal(caller)
	case rule.by.requesters && r.requestedBy(caller.Person):
		return ""
	case !rule.by.deciders:
		return NotRequester
	case slices.ContainsFunc(r.requesterAliases(tx, dir), caller.Person.Is):
		return OwnRequest
	case allowed.admits(tx, dir, caller):
		return ""
	case dir.Unread(tx, dir.GroupsOf(allowed.Roles)):
		return RolesUnknown
	}
	return LacksRole
}

// allowedBy returns the roles and people, requesters aside, that may make the rule's choice.
func (p *Policy) allowedBy(rule choiceRule, r record) Need {
	allowed := anySeat(r.Needs)
	if rule.by.admins {
		allowed.Roles = union(allowed.Roles, p.Admins)
	}
	return allowed
}

func (p *Policy) directoryFor(confirmed bool) *identity.Directory {
	if confirmed {
		return p.Directory
	}
	return p.Directory.LastKnown()
}

// orderRefusal returns why caller is no admin, or "". A pause is a no, and goes by the last known roles.
func (p *Policy) orderRefusal(tx *store.Tx, caller identity.Caller, o Order) Refusal {
	switch dir := p.directoryFor(o.Resume); {
	case o.accountUnread && callerRefusal(caller) == UnknownPerson:
		return RolesUnknown
	case !caller.Known():
		return callerRefusal(caller)
	case dir.Holds(tx, caller, p.Admins):
		return ""
	case dir.Unread(tx, dir.GroupsOf(p.Admins)):
		return RolesUnknown
	}
	return LacksRole
}

func (r record) questionRefusal() Refusal {
	switch {
	case r.Outside != "":
		return CannotAsk
	case len(r.Questions) >= maxQuestions:
		return TooManyQuestions
	}
	return ""
}

func (r record) voteRefusal(tx *store.Tx, dir *identity.Directory, caller identity.Caller, d Decision) Refusal {
	switch {
	case r.needsSomeoneElse(tx, dir, caller.Person):
		return AlreadyVoted
	case r.typedMistake(tx, d) != "":
		return Malformed
	case d.Choice == ApproveAndGrant && (r.Grant == nil || d.GrantScope != "" && d.GrantScope != r.Grant.view().Scope()):
		return NoGrant
	case !r.Delivered && !d.Shown:
		return NotDelivered
	}
	return r.unmetCondition(d.vote(tx, caller))
}
