package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// choices are those of the card's that Decide would take from this visitor.
type choices struct {
	Buttons []button
	Ask     string // the prompt, if they may
	// LeaveOut is set if they may tick items of a plan.
	LeaveOut bool
	// Values are the fields of the form to suggest a change, if they may.
	Values []valueField
	// StepUp is set if approving takes a sign-in first, and Confirm once that is done.
	StepUp, Confirm bool
	// Why says why a request that is open offers them nothing.
	Why string
}

type button struct {
	Label  string
	Choice approvals.Choice
}

// Offers reports whether there is a button for a choice.
func (c choices) Offers(choice approvals.Choice) bool {
	return slices.ContainsFunc(c.Buttons, func(b button) bool { return b.Choice == choice })
}

// TakesReason is false where the only thing to do is to propose, which no reason goes with.
func (c choices) TakesReason() bool {
	return c.StepUp || slices.ContainsFunc(c.Buttons, func(b button) bool { return !b.Choice.Proposes() })
}

func (v *visit) choices(tx *store.Tx, r approvals.Request, offers []render.Offer) (c choices) {
	proved := v.session.StepUp.provedFor(r.ID)
	// A card has no button for a pending request's requester, who types the word instead.
	offers = append(slices.Clone(offers), render.Offer{Label: "Cancel the request", Choice: approvals.Cancel})
	var first string
	for _, offer := range offers {
		ruling := v.cfg.Approvals.Check(tx, approvals.Decision{
			Account: v.session.Account, Request: r.ID, Choice: offer.Choice, Draft: true, Shown: true, SignedIn: proved,
		})
		switch {
		case ruling.Refusal == approvals.SignInRequired:
			c.StepUp = true
		case ruling.Refusal == approvals.OwnRequest && r.State != approvals.Unknown:
			first = cmp.Or(first, "You are a requester of this, so someone else has to decide it.")
		case ruling.Refusal != "":
			first = cmp.Or(first, ruling.Message)
		case offer.Choice == approvals.Ask:
			c.Ask = offer.Prompt
		case offer.Choice == approvals.LeaveOut:
			c.LeaveOut = true
		case offer.Choice == approvals.Suggest:
			c.Values, _ = v.suggestionForm(r)
		case !c.Offers(offer.Choice): // one field serves for every reason
			c.Confirm = c.Confirm || offer.Choice.Approves() && r.NeedsSignIn
			c.Buttons = append(c.Buttons, button{strings.TrimSuffix(offer.Label, "…"), offer.Choice})
		}
	}
	if decides := len(c.Buttons) > 0 && c.Buttons[0].Choice != approvals.Cancel; len(offers) > 1 && !decides {
		c.Why = first
	}
	return c
}
