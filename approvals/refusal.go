package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/store"
)

// A Refusal is why a decision did not count.
type Refusal string

// The refusals.
const (
	UnknownPerson     Refusal = "unknown_person"
	Deactivated       Refusal = "deactivated"
	NotAPerson        Refusal = "not_a_person"
	NoSuchRequest     Refusal = "no_such_request"
	AmbiguousID       Refusal = "ambiguous_id"
	Malformed         Refusal = "malformed"
	AlreadySettled    Refusal = "already_settled"
	NoGrant           Refusal = "no_grant"
	NotRequester      Refusal = "not_requester"
	OwnRequest        Refusal = "own_request"
	LacksRole         Refusal = "lacks_role"
	RolesUnknown      Refusal = "roles_unknown" // a no is kept, and holds its request back until they are known
	AlreadyVoted      Refusal = "already_voted"
	DefinitionChanged Refusal = "definition_changed"
	CannotAsk         Refusal = "cannot_ask"
	TooManyQuestions  Refusal = "too_many_questions"
	NotDelivered      Refusal = "not_delivered"
	SignInRequired    Refusal = "sign_in_required"
	ReasonRequired    Refusal = "reason_required"
	PartOfPlan        Refusal = "part_of_plan" // a step is approved with its plan
	NotOffered        Refusal = "not_offered"  // this request has nothing to leave out, change, accept or undo
	BadValues         Refusal = "bad_values"   // the decision's Items or Arguments do not fit
	NotProposed       Refusal = "not_proposed" // what Accept or Undo would propose is refused
	NotReader         Refusal = "not_reader"   // the request has a label that the person does not read
)

func (f Refusal) explain(r record, d Decision) string {
	switch f {
	case UnknownPerson:
		return "Your account is not in Countersign's directory, so you cannot decide anything."
	case Deactivated:
		return "Your account is deactivated, so you cannot decide anything."
	case NotAPerson:
		return "This account belongs to a service. Only people can decide requests."
	case NoSuchRequest:
		return fmt.Sprintf("There is no request with that ID. Give the whole ID from the card, or at least its last %d characters.", MinTail)
	case AmbiguousID:
		return "More than one request has an ID that ends with those characters. Give more of the ID."
	case Malformed:
		if rule, _ := d.Choice.ruleIn(""); rule.choice == "" {
			choices := slices.Compact(mapSlice(choiceRules, func(rule choiceRule) Choice { return rule.choice }))
			return fmt.Sprintf("That decision was not understood. The choice must be one of %q.", choices)
		}
		return fmt.Sprintf("That decision was not understood. A reason can be at most %d characters long, and a question cannot be empty.", MaxReason)
	case AlreadySettled:
		if (d.Choice == WasApplied || d.Choice == WasNotApplied) && !r.State.Settled() {
			return fmt.Sprintf("Request %s is still %s, so there is no outcome to record.", r.ID, r.view().State)
		}
		if d.Choice.Stops() && r.in(running) {
			return fmt.Sprintf("Request %s has already begun to run, so it can no longer be stopped. If nothing gets written, your no counts and it is not tried again.", r.ID)
		}
		if r.in(openPlan...) && r.isPlan() && d.Choice.Stops() {
			return fmt.Sprintf("Those steps of request %s are over already, so your decision changed nothing.", r.ID)
		}
		return fmt.Sprintf("Request %s is already %s, so your decision changed nothing.", r.ID, r.view().State)
	case NoGrant:
		if d.Choice == Revoke {
			return fmt.Sprintf("Request %s has no live grant.", r.ID)
		}
		if r.Grant != nil {
			return fmt.Sprintf("Nothing was approved, because the grant that request %s offers has changed since you were shown it. Read it again, and then decide.", r.ID)
		}
		return fmt.Sprintf("Request %s offers no grant. You can approve it without a grant.", r.ID)
	case PartOfPlan:
		return fmt.Sprintf("Request %s is step %d of a plan. Decide the plan: %s", r.ID, r.Place.Number, r.Place.Plan)
	case NotOffered:
		return r.whyNotOffered(d.Choice)
	case BadValues:
		return fmt.Sprintf("Nothing was left out. Name the items by their numbers on the card, from 1 to %d, as in: 2, 5-7", len(r.Items))
	case NotRequester:
		if d.Choice == Accept {
			return "Only someone who asked for a request can accept a change to it."
		}
		return "Only someone who asked for a request can cancel it. A decider can deny it."
	case OwnRequest:
		if r.State == Unknown {
			return "You are a requester of this, so someone else has to record what happened."
		}
		return fmt.Sprintf("You are a requester of this, and nobody may decide their own request. Someone else has to. To withdraw it, tell me: cancel %s", r.ID)
	case LacksRole:
		if d.Choice == Undo {
			return "Only someone who asked for a request, or may decide all that would be undone, can undo it."
		}
		seats := r.seats()
		if len(seats.People) > 0 { // they come from the facts, which this person may not see
			seats.Roles = append(seats.Roles, "those named on its card")
		}
		return fmt.Sprintf("You do not hold a role that may decide this request. It needs: %s.", listOr(seats.Roles, "an admin"))
	case RolesUnknown:
		if d.Choice.Stops() {
			return "Your roles cannot be confirmed just now. The request is held back until they are, and if you may decide it, your no then counts."
		}
		return "Your roles cannot be confirmed just now, so your decision has not counted. Try again in a minute."
	case NotReader:
		return fmt.Sprintf("Request %s is only for the readers of %s, and you are not one. A decider can still deny it.", r.ID, strings.Join(r.Read.Labels, " and "))
	case AlreadyVoted:
		if r.isPlan() {
			return "No step of this plan is waiting for your approval. What is left needs someone else."
		}
		return "You have already approved this request. It needs a different person too."
	case DefinitionChanged:
		return "The action's definition changed after this was proposed. Nothing was applied; ask for it again."
	case CannotAsk:
		return "An outside agent proposed this, and it takes no questions. Ask its requester, or deny it with a reason."
	case TooManyQuestions:
		return fmt.Sprintf("The agent has been asked %d questions about this request, which is the limit. If it is still unclear, deny it.", maxQuestions)
	case SignInRequired:
		return "Approving this needs a fresh sign-in, so your approval has not counted yet. Open the request in the console, sign in and confirm it there."
	case ReasonRequired:
		return "Approving this needs a reason, so your approval has not counted yet. Approve it again and say why."
	default:
		return "The whole request has not been shown yet. Approve it once its card is there."
	}
}

func (r record) whyNotOffered(choice Choice) string {
	switch {
	case choice == LeaveOut:
		return fmt.Sprintf("Request %s is not a plan, so it has no items to leave out.", r.ID)
	case choice == Suggest:
		return "The values of a plan cannot be changed. Leave out the items that are wrong, or deny it and say what should change."
	case r.FollowUp != "":
		return fmt.Sprintf("Someone has already proposed that, as request %s.", r.FollowUp)
	case choice == Accept && r.Suggestion != nil:
		return "That suggestion has expired, or a decider has denied it. Ask the agent for it again."
	case choice == Accept:
		return fmt.Sprintf("Nobody has suggested a change to request %s.", r.ID)
	}
	return fmt.Sprintf("Request %s cannot be undone from here: it was not applied, its action has no undo, or the time for that is over.", r.ID)
}

func (p *Policy) refuse(tx *store.Tx, refusal Refusal, r record, d Decision) Ruling {
	message := refusal.explain(r, d)
	switch {
	case refusal == Malformed && d.wellFormed():
		message = cmp.Or(r.typedMistake(tx, d), message)
	case refusal == BadValues && d.Choice == Suggest:
		_, err := p.suggestion(tx, r, d)
		message = fmt.Sprintf("Nothing was suggested or denied, because the values do not fit: %v.", err)
	case refusal == NotReader && r.readableBy(tx, p.directoryFor(!d.Choice.Stops()), p.Directory.Identify(tx, d.Account)):
		message = fmt.Sprintf("Nothing was done. Since request %s, labelled data has been added to its thread, and you are not one of its readers.", r.ID)
		if d.Choice == Ask {
			message += " You can still decide it."
		}
	case refusal == UnknownPerson:
		message += " " + p.Directory.Advice(d.Account)
	case refusal == LacksRole:
		rule, _ := d.Choice.ruleIn(r.phase())
		message = p.Directory.AddLapseAdvice(tx, message, p.Directory.Identify(tx, d.Account), p.allowedBy(rule, r).Roles)
	case refusal == SignInRequired && p.SignInPage != "":
		message += " " + p.SignInPage + r.ID
	}
	return Ruling{refusal, message}
}
