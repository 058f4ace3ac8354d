package render

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// The callback_id of [ReasonModal], and the block_id and action_id of its input.
const (
	ReasonCallback = "countersign_deny_reason"
	ReasonBlock    = "reason"
	ReasonInput    = "reason_text"
)

const buttonLabelSize = 75 // Slack's limit

// controls are the buttons of each state. Their IDs live on in posted cards, so
// they must never change.
var controls = []struct {
	state            approvals.State
	id, label, style string
	choice           approvals.Choice
	askReason        bool
}{
	{approvals.Pending, "countersign_approve", "Approve", "primary", approvals.Approve, false},
	{approvals.Pending, "countersign_deny", "Deny", "danger", approvals.Deny, false},
	{approvals.Pending, "countersign_deny_with_reason", "Deny with reason…", "", approvals.Deny, true},
	{approvals.Unknown, "countersign_was_applied", "It was applied", "", approvals.WasApplied, false},
	{approvals.Unknown, "countersign_was_not_applied", "It was not applied", "", approvals.WasNotApplied, false},
}

func buttonsFor(r approvals.Request) (buttons []element) {
	for _, c := range controls {
		if c.state == r.State {
			buttons = append(buttons, button{Type: "button", ActionID: c.id, Text: label(c.label), Value: r.ID, Style: c.style})
		}
	}
	return buttons
}

// linksFor makes buttons of the operator's links, because Slack never fetches a
// button's address for a preview. Like the others, they go once the request is closed.
func linksFor(r approvals.Request) (buttons []element) {
	for i, link := range r.Card.Links {
		text := spellLine(link.Label) + " ↗"
		if length(text) > buttonLabelSize {
			text = "Open ↗"
		}
		buttons = append(buttons, button{Type: "button", ActionID: fmt.Sprint("countersign_link_", i), Text: label(text), URL: link.URL})
	}
	return buttons
}

// ButtonChoice returns what a card's button asks for; its value is the request's ID.
// If askReason is set, nothing is decided until [ReasonModal] has been submitted.
func ButtonChoice(actionID string) (choice approvals.Choice, askReason bool, ok bool) {
	for _, c := range controls {
		if c.id == actionID {
			return c.choice, c.askReason, true
		}
	}
	return "", false, false
}

// CardBlockID returns the block_id of the buttons on a request's card.
func CardBlockID(requestID string) string { return "countersign_card:" + requestID }

// ReasonModal returns a view that denies r with a reason. Slack allows
// privateMetadata 3,000 characters.
func ReasonModal(r approvals.Request, privateMetadata string) json.RawMessage {
	return encode(modal{
		Type: "modal", CallbackID: ReasonCallback, PrivateMetadata: privateMetadata,
		Title: label("Deny with a reason"), Submit: label("Deny"), Close: label("Back"),
		Blocks: []block{
			richText(slices.Concat(
				entry{line(bold(excerpt(title(r))))},
				field("ID", data(r.ID)),
				entry{line(plain("This denies the request, and nothing will be applied. The agent and everyone who can see the card will see your reason."))},
			)),
			{
				Type: "input", BlockID: ReasonBlock, Label: label("Why are you denying it?"),
				Element: &textInput{Type: "plain_text_input", ActionID: ReasonInput, Multiline: true, MaxLength: approvals.MaxReason},
			},
		},
	})
}
