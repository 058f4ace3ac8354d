package bot

import (
	"context"
	"encoding/json"
	"time"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// modalState travels with a modal, whose submission names no message.
type modalState struct {
	Request string   `json:"request"`
	At      location `json:"at"`
	// Choice is empty in a modal from before there was more than one kind.
	Choice approvals.Choice `json:"choice"`
	Shown  bool             `json:"shown,omitzero"`
	// View is the modal under this one, if the card is in one.
	View string `json:"view,omitempty"`
	// GrantScope is that of the grant which the form describes.
	GrantScope string `json:"grant_scope,omitempty"`
}

// draftTimeout leaves time to open the form: Slack's trigger lasts three seconds.
const draftTimeout = 900 * time.Millisecond

// refuseDraft turns away someone whose choice could not count, before they write anything. If
// that cannot be found out in time, they get their form: it may be for a no.
func (in *interactions) refuseDraft(ctx context.Context, p press) (refused bool, err error) {
	d, people := p.decision, in.decisions.people
	d.Draft = true
	wouldRefuse := func() (bool, error) {
		return view(ctx, in.store, func(tx *store.Tx) bool { return in.approvals.Check(tx, d).Refusal != "" })
	}
	if refused, err = wouldRefuse(); !refused || err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, draftTimeout)
	defer cancel()
	locks, unconfirmed := in.approvals.PrepareDecision(limited, &d, people.confirmUnlessStranger(true))
	if refused, err = wouldRefuse(); !refused || err != nil || unconfirmed != nil {
		return false, err
	}
	// A press that was delivered before does not run this, and stays refused.
	err = people.handleFrom(ctx, p.sender(), locks, func(tx *store.Tx, treatment strangers.Treatment) bool {
		ruling := in.approvals.Decide(tx, d)
		if refused = ruling.Refusal != ""; refused && treatment != strangers.Brief {
			p.answer(tx, in.store, treatment.Notice(ruling.Message))
			redrawAfterRefusal(tx, d.Request)
		}
		return people.turnsAway(tx, d.Account, ruling)
	})
	return refused, err
}

// openForm opens the modal. That decides nothing; its submission is checked as any
// decision is.
func (in *interactions) openForm(ctx context.Context, p press) error {
	if refused, err := in.refuseDraft(ctx, p); refused || err != nil {
		return err
	}
	d := p.decision
	r, err := view(ctx, in.store, func(tx *store.Tx) (r approvals.Request) {
		if d.Shown {
			r, _ = approvals.Get(tx, d.Request)
		} else { // a modal describes the request, which a button's value gives no right to see
			r, _ = in.approvals.Show(tx, d.Account, d.Request)
		}
		switch {
		case in.approvals.Reads(tx, d.Account, r.Labels):
		case d.Choice == approvals.Deny: // it counts, and its form needs nothing but the ID
			return approvals.Request{ID: r.ID}
		default:
			return approvals.Request{}
		}
		return r
	})
	if err != nil {
		return err
	}
	if r.ID == "" {
		return in.decisions.people.handleFrom(ctx, p.sender(), nil, func(tx *store.Tx, treatment strangers.Treatment) bool {
			if treatment != strangers.Brief {
				p.answer(tx, in.store, treatment.Notice("That request is not one that you can decide."))
			}
			return true
		})
	}
	state, err := json.Marshal(modalState{r.ID, p.at, d.Choice, d.Shown, p.view, r.Grant.Scope()})
	if err != nil {
		return err
	}
	var modal slack.ModalViewRequest
	if err := json.Unmarshal(in.form(r, d.Choice, string(state)), &modal); err != nil {
		return err
	}
	open := in.w.api.OpenViewContext
	if p.view != "" {
		open = in.w.api.PushViewContext
	}
	if _, err = open(ctx, p.trigger, modal); err == nil {
		return nil
	}
	in.w.log.Warn("cannot open a modal", "request", r.ID, "error", err)
	advice := "The form could not be opened. Press the button again"
	switch d.Choice {
	case approvals.Approve, approvals.Deny:
		advice += ", or tell me: " + string(d.Choice) + " " + r.ID + " followed by your reason"
	case approvals.LeaveOut:
		advice += ", or tell me: leave out " + r.ID + " followed by the numbers of the items"
	case approvals.Suggest:
		advice += ", or tell me: suggest " + r.ID + " followed by name=value"
	}
	return handleOnce(ctx, in.store, p.digest, nil, func(tx *store.Tx) { p.answer(tx, in.store, advice+".") })
}

func (in *interactions) form(r approvals.Request, choice approvals.Choice, state string) json.RawMessage {
	switch choice {
	case approvals.LeaveOut:
		return render.LeaveOutModal(r, state)
	case approvals.Suggest:
		return render.SuggestModal(r, in.approvals.Actions(), state)
	}
	return render.ReasonModal(r, choice, state)
}
