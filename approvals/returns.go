package approvals

import (
	"cmp"
	"slices"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// An action with [Returns.To] has the server send its result, which the agent never sees.
//
//	returns.go            who gets it, as settled at the proposal
//	returns_parcel.go     what is sent
//	returns_delivery.go   how its delivery begins and ends

// A ResultDelivery says where a result goes in place of the agent, and how far it has got.
type ResultDelivery struct {
	To Recipient `json:"to"`
	// Person is set for [ToRequester].
	Person string `json:"person,omitempty"`
	// State is empty unless the request was applied.
	State DeliveryState `json:"state,omitempty"`
	// Note says why it was not sent, or not whole. It never quotes the result.
	Note string `json:"note,omitempty"`
}

// A DeliveryState is how far a result has got.
type DeliveryState string

// The states of a delivery.
const (
	ResultSending DeliveryState = "sending"
	ResultSent    DeliveryState = "sent"
	ResultNotSent DeliveryState = "not_sent" // and it is no longer kept
)

func (d ResultDelivery) destination() string {
	if d.To == ToRequester {
		return d.Person + " by direct message"
	}
	return "the thread"
}

// String says it in a sentence or two, or is empty if there is no State.
func (d ResultDelivery) String() string {
	verb, known := map[DeliveryState]string{ResultSending: "is being sent", ResultSent: "was sent", ResultNotSent: "could not be sent"}[d.State]
	if !known {
		return ""
	}
	text := "The result " + verb + " to " + d.destination() + "."
	if d.Note != "" {
		text += " " + d.Note
	}
	return text
}

// sendsResult reports whether p, or one of its steps, has its result sent.
func (p *Proposal) sendsResult() bool {
	return p.action != nil && p.action.def.Returns.To != "" || slices.ContainsFunc(p.steps, (*Proposal).sendsResult)
}

// setRecipient says on r's card who gets its result, or returns why nobody can.
func (p *Proposal) setRecipient(tx *store.Tx, r *record, origin Origin) (refusal string) {
	to, dir := p.action.def.Returns.To, p.policy.Directory
	if to == "" {
		return ""
	} else if len(origin.Audience) > 0 {
		return "The server sends this action's result to people and not to the agent, so it cannot answer a question."
	}
	r.ResultDelivery = ResultDelivery{To: to}
	if to == ToRequester {
		const opening = "This action's result goes by direct message to the person who asked, "
		person := r.Asker
		if p.supposed != nil && len(r.Requesters) > 0 { // a dry run has no message
			person = r.Requesters[0]
		}
		r.ResultDelivery.Person, r.ResultAccount = person.Name, chatAccount(tx, dir, person)
		switch {
		case dir.IsService(person.Name), person.Name == "" && p.supposed == nil:
			return opening + "and no person's message led to this. A person has to ask for it."
		case p.supposed != nil:
			r.ResultDelivery.Person = cmp.Or(person.Name, "the requester")
		case r.ResultAccount == "":
			return opening + "and " + person.Name + " has no active Slack account."
		}
	}
	r.Card.Fields = append(slices.Clone(r.Card.Fields), Field{Label: "Result goes to", Spans: []Span{serverSpan(r.ResultDelivery.destination())}})
	return ""
}

// chatAccount prefers the account that person acted from. It is empty if they have no active one.
func chatAccount(tx *store.Tx, dir *identity.Directory, person identity.Person) identity.Account {
	for _, used := range slices.Concat(person.Accounts, dir.Accounts(tx, person.Name)) {
		for _, account := range dir.Behind(tx, used) {
			if caller := dir.Identify(tx, account); caller.Known() && caller.Person.Name == person.Name {
				return account
			}
		}
	}
	return ""
}
