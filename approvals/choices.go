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

	LeaveOut Choice = "leave_out" // end the Items of a plan that the decision names
	Suggest  Choice = "suggest"   // deny, and offer the requesters other Arguments
	Accept   Choice = "accept"    // propose those
	Undo     Choice = "undo"      // propose what undoes an applied request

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
	// causes is the move that follows: for an approval, once the quorum is met. In a plan, the steps make it.
	causes cause
}

var choiceRules = []choiceRule{
	{choice: Approve, in: []phase{waiting}, by: parties{deciders: true}, confirmed: true, currentPolicy: true, causes: quorumMet},
	{choice: ApproveAndGrant, in: []phase{waiting}, by: parties{deciders: true}, confirmed: true, currentPolicy: true, causes: quorumMet},
	{choice: Deny, in: []phase{waiting}, by: parties{deciders: true}, causes: personDenied},
	{choice: Deny, in: []phase{phase(Denied)}, by: parties{deciders: true}}, // ends a suggestion, which is an approval too
	{choice: Deny, in: ready, by: parties{deciders: true, admins: true}, causes: personDenied},
	{choice: Deny, in: []phase{underway}, by: parties{deciders: true, admins: true}, causes: personDenied},
	{choice: LeaveOut, in: []phase{waiting}, by: parties{deciders: true}, causes: personLeftOut},
	{choice: LeaveOut, in: []phase{underway}, by: parties{deciders: true, admins: true}, causes: personLeftOut},
	{choice: Suggest, in: stoppable, by: parties{deciders: true}, causes: personDenied},
	{choice: Accept, in: []phase{phase(Denied)}, by: parties{requesters: true}, confirmed: true},
	{choice: Undo, in: []phase{phase(Applied), phase(Partial)}, by: parties{requesters: true, deciders: true}, confirmed: true},
	{choice: Ask, in: []phase{waiting}, by: parties{deciders: true}, confirmed: true, currentPolicy: true},
	{choice: Cancel, in: stoppable, by: parties{requesters: true}, causes: personCancelled},
	{choice: Cancel, in: []phase{underway}, by: parties{requesters: true}, causes: personCancelled},
	{choice: Revoke, by: parties{requesters: true, deciders: true, admins: true}},
	{choice: WasApplied, in: []phase{unknown}, by: parties{deciders: true, admins: true}, confirmed: true, causes: personSawApplied},
	{choice: WasNotApplied, in: []phase{unknown}, by: parties{deciders: true, admins: true}, confirmed: true, causes: personSawFailed},
}

// Approves reports whether the choice is a vote in favour.
func (c Choice) Approves() bool { return c == Approve || c == ApproveAndGrant }

// Proposes reports whether the choice leads to a new request.
func (c Choice) Proposes() bool { return c == Accept || c == Undo }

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
	if refusal == RolesUnknown && d.Choice == LeaveOut && !d.Draft { // it would be kept, and then come to nothing
		if _, ok := readItemNumbers(d.Items, len(r.Items)); !ok && r.isPlan() {
			return BadValues
		}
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
	case r.isStep() && (rule.currentPolicy || d.Choice == Suggest):
		return PartOfPlan
	case d.Choice == LeaveOut && !r.isPlan(), d.Choice == Suggest && r.isPlan():
		return NotOffered
	case d.Choice.Proposes() && (r.offer() != d.Choice || !tx.Now().Before(r.OfferUntil)):
		return NotOffered
	case !counts && rule.currentPolicy && r.Cause == actionChanged:
		return DefinitionChanged
	case !counts && d.Choice.Stops() && r.in(running): // it is kept, in case nothing gets written
		return cmp.Or(p.partyRefusal(tx, caller, r, rule), AlreadySettled)
	case !counts, d.Choice == Deny && r.in(phase(Denied)) && r.offer() != Accept:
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
		return p.voteRefusal(tx, caller, r, d)
	case d.Choice == Undo && slices.ContainsFunc(r.undoable(tx), func(step *record) bool { return p.partyRefusal(tx, caller, *step, rule) != "" }):
		return LacksRole
	case d.Draft:
	case d.Choice == Suggest:
		if _, err := p.suggestion(tx, r, d); err != nil {
			return BadValues
		}
	case d.Choice == LeaveOut:
		if _, ok := readItemNumbers(d.Items, len(r.Items)); !ok {
			return BadValues
		}
	}
	if r.isPlan() && d.Choice.Stops() && !d.Draft && len(r.stepsToStop(tx, d)) == 0 {
		return AlreadySettled
	}
	return ""
}

func (d Decision) wellFormed() bool {
	return utf8.ValidString(d.Reason) && utf8.RuneCountInString(d.Reason) <= MaxReason && len(d.Items) <= MaxReason && len(d.Arguments) <= maxReadable &&
		(d.Choice != Ask || d.Draft || strings.TrimSpace(d.Reason) != "")
}

// partyRefusal returns why caller is not among those who may make the rule's choice, or "".
func (p *Policy) partyRefusal(tx *store.Tx, caller identity.Caller, r record, rule choiceRule) Refusal {
	return cmp.Or(p.roleRefusal(tx, caller, r, rule), r.readerRefusal(tx, p.directoryFor(rule.confirmed), caller, rule.choice))
}

func (p *Policy) roleRefusal(tx *store.Tx, caller identity.Caller, r record, rule choiceRule) Refusal {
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
	if r.isPlan() || !rule.confirmed {
		allowed = r.seats()
	}
	// An admin may stop an approved step, even if other steps keep its plan waiting.
	if rule.by.admins || r.Plan.Ready && (rule.choice == Deny || rule.choice == LeaveOut) {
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

func (p *Policy) voteRefusal(tx *store.Tx, caller identity.Caller, r record, d Decision) Refusal {
	switch {
	case !p.mayVote(tx, caller, r):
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
