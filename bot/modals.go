package bot

import (
	"context"
	"encoding/json"

	"github.com/slack-go/slack"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// modalState travels with a modal, whose submission names no message.
type modalState struct {
	Request string `json:"request"`
	At      spot   `json:"at"`
	// Choice is empty in a modal from before there was more than one kind.
	Choice approvals.Choice `json:"choice"`
	Shown  bool             `json:"shown,omitzero"`
}

// askReason opens the modal. That decides nothing; its submission is checked as any
// decision is.
func (in *Inbox) askReason(ctx context.Context, p press, trigger string) error {
	d := p.decision
	r, err := view(ctx, in.store, func(tx *store.Tx) (r approvals.Request) {
		if d.Shown {
			r, _ = approvals.Get(tx, d.Request)
		} else { // a modal describes the request, which a button's value gives no right to see
			r, _ = in.cfg.Approvals.Show(tx, d.Account, d.Request)
		}
		return r
	})
	if err != nil {
		return err
	}
	if r.ID == "" {
		return in.once(ctx, p, nil, func(tx *store.Tx) { in.answer(tx, p, "That request is not one that you can decide.") })
	}
	state, err := json.Marshal(modalState{r.ID, p.at, d.Choice, d.Shown})
	if err != nil {
		return err
	}
	var modal slack.ModalViewRequest
	if err := json.Unmarshal(render.ReasonModal(r, d.Choice, string(state)), &modal); err != nil {
		return err
	}
	if _, err = in.w.api.OpenViewContext(ctx, trigger, modal); err == nil {
		return nil
	}
	in.w.log.Warn("cannot open a modal", "request", r.ID, "error", err)
	advice := "The form could not be opened. Press the button again"
	if d.Choice == approvals.Approve || d.Choice == approvals.Deny {
		advice += ", or tell me: " + string(d.Choice) + " " + r.ID + " followed by your reason"
	}
	return in.once(ctx, p, nil, func(tx *store.Tx) { in.answer(tx, p, advice+".") })
}
