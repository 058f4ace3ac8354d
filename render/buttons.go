package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

const buttonLabelSize = 75 // Slack's limit

// An Offer is a choice that someone could make now. Who may is for Decide to say.
type Offer struct {
	Label  string
	Choice approvals.Choice
	// Prompt is set if the choice takes the person's words, items or values, and asks for them.
	Prompt string
}

type control struct {
	Offer
	id, style string
	offered   func(approvals.Request) bool
}

// confirmation is asked for by Slack's client. Whether an undo would run at once is known only
// when its facts have been read, so every one is confirmed.
func (c control) confirmation() *confirm {
	if c.Choice != approvals.Undo {
		return nil
	}
	return &confirm{
		Title: label("Undo this?"), Confirm: label("Undo"), Deny: label("Back"), Style: "danger",
		Text: label("This proposes the action that undoes it, in your name. If the rules need no approval for that, it runs at once."),
	}
}

// controls are every button. Their IDs live on in posted cards, so they must never change.
var controls = []control{
	{Offer{"Approve", approvals.Approve, ""}, "countersign_approve", "primary",
		func(r approvals.Request) bool { return isPending(r) && !r.NeedsReason }},
	{Offer{"Approve…", approvals.Approve, "Why are you approving it?"}, "countersign_approve_with_reason", "primary",
		func(r approvals.Request) bool { return isPending(r) && r.NeedsReason }},
	{Offer{"Approve and grant", approvals.ApproveAndGrant, ""}, "countersign_grant", "",
		func(r approvals.Request) bool { return isPending(r) && r.Grant != nil && !r.NeedsReason }},
	{Offer{"Approve and grant…", approvals.ApproveAndGrant, "Why are you approving it?"}, "countersign_grant_with_reason", "",
		func(r approvals.Request) bool { return isPending(r) && r.Grant != nil && r.NeedsReason }},
	{Offer{"Deny", approvals.Deny, ""}, "countersign_deny", "danger", isStoppable},
	{Offer{"Deny with reason…", approvals.Deny, "What is wrong, or what should change?"}, "countersign_deny_with_reason", "", isStoppable},
	{Offer{"Leave out items…", approvals.LeaveOut, "Which items should be left out?"}, "countersign_leave_out", "",
		func(r approvals.Request) bool { return isStoppable(r) && len(r.Items) > 1 }},
	{Offer{"Suggest a change…", approvals.Suggest, "Which values would you approve?"}, "countersign_suggest", "", takesSuggestions},
	{Offer{"Ask the agent…", approvals.Ask, "What do you want to know?"}, "countersign_ask", "",
		func(r approvals.Request) bool { return isPending(r) && r.Outside == "" }},
	{Offer{"Cancel", approvals.Cancel, ""}, "countersign_cancel", "", isReady},
	{Offer{"It was applied", approvals.WasApplied, ""}, "countersign_was_applied", "", isUnknown},
	{Offer{"It was not applied", approvals.WasNotApplied, ""}, "countersign_was_not_applied", "", isUnknown},
	{Offer{"Accept", approvals.Accept, ""}, "countersign_accept", "primary", func(r approvals.Request) bool { return r.Offer == approvals.Accept }},
	{Offer{"Undo", approvals.Undo, ""}, "countersign_undo", "", func(r approvals.Request) bool { return r.Offer == approvals.Undo }},
	{Offer{"Revoke grant", approvals.Revoke, ""}, "countersign_revoke", "danger", func(r approvals.Request) bool { return r.Grant.Live() }},
}

func isPending(r approvals.Request) bool   { return r.State == approvals.Pending }
func isReady(r approvals.Request) bool     { return r.Queued || r.Held || r.Scheduled || r.Redeemable() }
func isStoppable(r approvals.Request) bool { return isPending(r) || isReady(r) }
func isUnknown(r approvals.Request) bool   { return r.State == approvals.Unknown }

func takesSuggestions(r approvals.Request) bool {
	return (isPending(r) || r.Scheduled) && r.Steps == 0 && r.Step == nil && len(r.Card.Arguments) > 0
}

func controlsFor(r approvals.Request) []control {
	return slices.DeleteFunc(slices.Clone(controls), func(c control) bool { return !c.offered(r) })
}

func offers(r approvals.Request) (all []Offer) {
	for _, c := range controlsFor(r) {
		all = append(all, c.Offer)
	}
	return all
}

// linkButtons makes buttons of links, because Slack never fetches a button's address for
// a preview.
func linkButtons(links []approvals.Link) (buttons []button) {
	for i, link := range links {
		text := link.Label + " ↗"
		if length(text) > buttonLabelSize {
			text = "Open ↗"
		}
		buttons = append(buttons, button{Type: "button", ActionID: fmt.Sprint("countersign_link_", i), Text: label(text), URL: link.URL})
	}
	return buttons
}

func linkRow(links []approvals.Link) []block {
	if len(links) == 0 {
		return nil
	}
	row := block{Type: "actions"}
	for _, b := range linkButtons(links) {
		row.Elements = append(row.Elements, b)
	}
	return []block{row}
}

// ButtonChoice returns what a card's button asks for; its value is the request's ID.
// If askReason is set, nothing is decided until a form has been submitted: [ReasonModal], or
// for [approvals.LeaveOut] and [approvals.Suggest] a form of their own.
func ButtonChoice(actionID string) (choice approvals.Choice, askReason bool, ok bool) {
	for _, c := range controls {
		if c.id == actionID {
			return c.Choice, c.Prompt != "", true
		}
	}
	return "", false, false
}

// CardBlockID returns the block_id of the buttons on a request's card.
func CardBlockID(requestID string) string { return "countersign_card:" + requestID }

// grantBlockPrefix lives on in posted cards, so it must never change.
const grantBlockPrefix = "countersign_grant:"

// GrantScope returns the [approvals.Grant.Scope] that a card shows, if blockID is that of
// its grant. A card can be pressed before it has been redrawn after an edit.
func GrantScope(blockID string) (scope string, ok bool) {
	return strings.CutPrefix(blockID, grantBlockPrefix)
}
