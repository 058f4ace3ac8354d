package render

import (
	"encoding/json"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// The callback_id of every form, and the block_id and action_id of its reason. Open
// modals outlive an upgrade, so these must never change.
const (
	ReasonCallback = "countersign_deny_reason"
	ReasonBlock    = "reason"
	ReasonInput    = "reason_text"
)

const reasonIsSeen = " Everyone who can see the card will see your reason."

var forms = map[approvals.Choice]struct{ title, submit, effect string }{
	approvals.Approve:         {"Approve with a reason", "Approve", "This is your approval." + reasonIsSeen},
	approvals.ApproveAndGrant: {"Approve and grant", "Approve and grant", "This is your approval, with the grant." + reasonIsSeen},
	approvals.Deny: {"Deny or ask for a change", "Deny", "This denies the request, and nothing will be applied. To get a different one, say what should change: " +
		"the agent is told, a requester can ask again, and the next card shows the difference." + reasonIsSeen},
	approvals.Ask: {"Ask the agent", "Ask", "This decides nothing, and does not make you a requester. Your question and the answer are posted in the request's thread. " +
		"The agent writes the answer, and nobody checks it."},
	approvals.LeaveOut: {"Leave out items", "Leave out", "The items that you tick will not run. This approves nothing: if the rest is right, approve it afterwards." + reasonIsSeen},
	approvals.Suggest: {"Suggest a change", "Suggest", "This denies the request as it is, and offers your values to its requesters. " +
		"If one of them accepts and no fact has changed, it counts as your approval of those values." + reasonIsSeen},
}

// ReasonModal returns a view that takes the words for a choice which [ButtonChoice] says
// needs them. Slack allows privateMetadata 3,000 characters.
func ReasonModal(r approvals.Request, choice approvals.Choice, privateMetadata string) json.RawMessage {
	var prompt string
	for _, c := range controls {
		if c.Choice == choice && c.Prompt != "" {
			prompt = c.Prompt
		}
	}
	var more entry
	if choice == approvals.ApproveAndGrant {
		more = drawLines(grant(r, namesSize))
	}
	return formModal(r, choice, privateMetadata, more, reasonInput(prompt, false))
}

// formModal says what submitting does, and then more, above the inputs.
func formModal(r approvals.Request, choice approvals.Choice, privateMetadata string, more entry, inputs ...block) json.RawMessage {
	form := forms[choice]
	about := slices.Concat(entry{line(bold(excerpt(title(r))))}, field("ID", data(r.ID)), entry{line(plain(form.effect))}, more)
	return encode(modal{
		Type: "modal", CallbackID: ReasonCallback, PrivateMetadata: privateMetadata,
		Title: label(form.title), Submit: label(form.submit), Close: label("Back"),
		Blocks: append([]block{richText(about)}, inputs...),
	})
}

func reasonInput(prompt string, optional bool) block {
	return block{
		Type: "input", BlockID: ReasonBlock, Label: label(prompt), Optional: optional,
		Element: textInput{Type: "plain_text_input", ActionID: ReasonInput, Multiline: true, MaxLength: approvals.MaxReason},
	}
}
