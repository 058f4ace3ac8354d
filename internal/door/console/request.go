package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/config"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

func requestPath(id string) string { return Root + "requests/" + id }

// RequestPage is the address of a request's page less the ID, or "" if the console is off.
func RequestPage(c config.Console) string {
	if c.URL == "" {
		return ""
	}
	return c.URL + requestPath("")
}

type requestPage struct {
	frame
	Request  approvals.Request
	View     render.View
	Timeline []timelineStep
	choices
	// Reason and Question are what was typed into a form that has not counted yet.
	Reason, Question string
}

// choices are those of the card's that Decide would take from this visitor.
type choices struct {
	Buttons []button
	Ask     string // the prompt, if they may
	// StepUp is set if approving takes a sign-in first, and Confirm once that is done.
	StepUp, Confirm bool
	// Why says why a request that is open offers them nothing.
	Why string
}

type button struct {
	Label  string
	Choice approvals.Choice
}

// id is the request that the path names, or "". A tail will not do: that it is
// ambiguous would tell of requests that the visitor may not see.
func (v *visit) id() string {
	if id := strings.ToUpper(v.r.PathValue("id")); wholeID.MatchString(id) {
		return id
	}
	return ""
}

func (v *visit) find(tx *store.Tx) (approvals.Request, bool) {
	if v.standing == auditor {
		return approvals.Get(tx, v.id())
	}
	return v.cfg.Approvals.Show(tx, v.session.Account, v.id())
}

func (v *visit) request() error { return v.showRequest(approvals.Ruling{}) }

// showRequest draws the request under the answer to a decision that was refused, if any.
func (v *visit) showRequest(refused approvals.Ruling) error {
	var page requestPage
	var found bool
	err := v.view(func(tx *store.Tx) {
		if page.Request, found = v.find(tx); found {
			page.View = render.ViewOf(page.Request)
			page.choices = v.choices(tx, page.Request, page.View.Offers)
		}
	})
	if err != nil {
		return err
	} else if !found && v.standing == auditor && refused.Refusal == "" {
		return v.notStored()
	} else if !found {
		return noSuchRequest
	}
	page.frame, page.Timeline = v.frame(page.View.Title, ""), timeline(page.Request, page.View)
	page.Error, page.Refusal = refused.Message, refused.Refusal
	if typed := v.typed(); typed.Question {
		page.Question = typed.Text
	} else {
		page.Reason = typed.Text
	}
	if page.Request.State == approvals.Approved && !page.Request.Held && !page.Request.HandsOver && page.Notice != "" {
		v.w.Header().Set("Refresh", "2") // for the outcome, and only while the notice lasts
	}
	return show(v, statusOf(refused.Refusal), "request", page)
}

func (v *visit) choices(tx *store.Tx, r approvals.Request, offers []render.Offer) (c choices) {
	proved := v.session.StepUp.provedFor(r.ID)
	// A card has no button for a pending request's requester, who types the word instead.
	offers = append(slices.Clone(offers), render.Offer{Label: "Cancel the request", Choice: approvals.Cancel})
	var first string
	for _, offer := range offers {
		ruling := v.cfg.Approvals.Check(tx, approvals.Decision{
			Account: v.session.Account, Request: r.ID, Choice: offer.Choice, Reason: "given", Shown: true, SignedIn: proved,
		})
		label := strings.TrimSuffix(offer.Label, "…")
		switch {
		case ruling.Refusal == approvals.SignInRequired:
			c.StepUp = true
		case ruling.Refusal == approvals.OwnRequest && r.State != approvals.Unknown:
			first = cmp.Or(first, "You are a requester of this, so someone else has to decide it.")
		case ruling.Refusal != "":
			first = cmp.Or(first, ruling.Message)
		case offer.Choice == approvals.Ask:
			c.Ask = offer.Prompt
		case !slices.ContainsFunc(c.Buttons, func(b button) bool { return b.Choice == offer.Choice }): // one field serves for every reason
			c.Confirm = c.Confirm || offer.Choice.Approves() && r.NeedsSignIn
			c.Buttons = append(c.Buttons, button{label, offer.Choice})
		}
	}
	if decides := len(c.Buttons) > 0 && c.Buttons[0].Choice != approvals.Cancel; len(offers) > 1 && !decides {
		c.Why = first
	}
	return c
}
