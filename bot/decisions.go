package bot

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// decisions passes the choices that people make with buttons and forms to approvals. Those
// made by slash command are in slash_decisions.go, and typed ones go through sessions.
type decisions struct {
	store     *store.Store
	approvals *approvals.Service
	people    *directorySync
	reviews   *reviewSender
	viewers   *viewers
}

func (dc *decisions) pressOnCard(p press) task {
	return p.task(func(ctx context.Context, canRetry bool) error {
		_, err := dc.decide(ctx, p, canRetry)
		return err
	})
}

// decide returns the zero ruling for a press that was handled before.
func (dc *decisions) decide(ctx context.Context, p press, canRetry bool) (ruling approvals.Ruling, err error) {
	d := p.decision
	locks, err := dc.approvals.PrepareDecision(ctx, &d, dc.people.confirmUnlessStranger(canRetry))
	if err != nil {
		return ruling, err
	}
	err = dc.people.handleFrom(ctx, p.sender(), locks, func(tx *store.Tx, treatment strangers.Treatment) bool {
		if d.Shown && p.view == "" && treatment != strangers.Brief {
			notePress(tx, d.Request, p.at)
		}
		switch ruling = dc.approvals.Decide(tx, d); {
		case treatment == strangers.Brief:
		case ruling.Refusal == approvals.BadValues && p.misfit != nil:
			p.misfit(tx, ruling.Message)
		case ruling.Refusal != "":
			p.answer(tx, dc.store, treatment.Notice(ruling.Message))
			redrawAfterRefusal(tx, d.Request)
		default:
			dc.acknowledge(tx, p, ruling)
		}
		return dc.people.turnsAway(tx, d.Account, ruling)
	})
	return ruling, err
}

// acknowledge answers a press that counted, unless the card that it was made on says it all.
func (dc *decisions) acknowledge(tx *store.Tx, p press, ruling approvals.Ruling) {
	d := p.decision
	switch {
	case d.Choice.Proposes():
		p.answer(tx, dc.store, ruling.Message)
		if r, _ := approvals.Lookup(tx, d.Request); p.at != locationOf(tx, r.Thread) {
			next, _ := approvals.Get(tx, r.FollowUp)
			follow(tx, next, follower{Account: d.Account, At: p.at, Proposed: true})
		}
	case d.Choice == approvals.Suggest, d.Choice == approvals.LeaveOut:
		r, _ := approvals.Lookup(tx, d.Request)
		p.answer(tx, dc.store, lines(ruling.Message, effectOf(r, d.Choice)))
	case p.view != "":
		p.answer(tx, dc.store, ruling.Message)
		if r, _ := approvals.Get(tx, d.Request); d.Choice.Approves() {
			follow(tx, r, follower{Account: d.Account, View: p.view})
		}
	case d.Choice == approvals.Ask:
		if !askedAt(tx, d, p.at) {
			p.answer(tx, dc.store, ruling.Message+" I will tell you when it has answered.")
		}
	case p.at.Channel == "":
	case !d.Shown, d.Choice.Stops() && isStillOpen(tx, d.Request): // a list is not redrawn, and a plan may have begun
		p.answer(tx, dc.store, ruling.Message)
	}
}

func isStillOpen(tx *store.Tx, ref string) bool {
	r, _ := approvals.Lookup(tx, ref)
	return !r.State.Settled()
}

// pressInOverview acts on a button of the Home tab, or of the slash command's answer. None
// of them approves: a list shows too little for that.
func (dc *decisions) pressInOverview(p press, intent render.Intent, subject string, at location) task {
	d, atHome := p.decision, at.Channel == ""
	d.Request, d.Choice, d.Route = subject, approvals.Revoke, "button"
	if p.at = at; atHome {
		d.Route = "home"
	}
	return task{channel: at.Channel, sender: p.sender(), isNo: intent == render.Revoke || intent == render.Pause, run: func(ctx context.Context, canRetry bool) error {
		act, locks, err := dc.prepareIntent(ctx, intent, d, p.arrived, dc.people.confirmUnlessStranger(canRetry))
		if err != nil {
			return err
		}
		if intent == render.Review {
			if shown, err := dc.reviews.open(ctx, d.Account, d.Request, p.trigger); shown || err != nil {
				return err
			}
		}
		var answer string
		err = dc.people.handleFrom(ctx, p.sender(), locks, func(tx *store.Tx, treatment strangers.Treatment) bool {
			ruling := act(tx)
			if answer = treatment.Notice(ruling.Message); treatment == strangers.Brief {
				answer = ""
			} else if !atHome {
				p.answer(tx, dc.store, answer)
			}
			return dc.people.turnsAway(tx, d.Account, ruling)
		})
		if err == nil && atHome && answer != "" {
			dc.viewers.open(d.Account, answer, dc.store.Now())
		}
		return err
	}}
}

// prepareIntent returns the locks that act needs. act returns the answer to the press.
func (dc *decisions) prepareIntent(ctx context.Context, intent render.Intent, d approvals.Decision, arrived time.Time, confirm approvals.Confirm) (act func(*store.Tx) approvals.Ruling, locks []store.Lock, err error) {
	switch intent {
	case render.Revoke:
		locks, err = dc.approvals.PrepareDecision(ctx, &d, confirm)
		return func(tx *store.Tx) approvals.Ruling { return dc.approvals.Decide(tx, d) }, locks, err
	case render.Review:
		if err = confirm(ctx, d.Account, nil); err == nil {
			locks, err = view(ctx, dc.store, func(tx *store.Tx) []store.Lock { locks, _ := approvals.Locks(tx, d.Request); return locks })
		}
		return func(tx *store.Tx) approvals.Ruling {
			var refusal approvals.Refusal
			if _, found := dc.approvals.Show(tx, d.Account, d.Request); !found {
				refusal = approvals.NoSuchRequest
			}
			return approvals.Ruling{Refusal: refusal, Message: dc.reviews.send(tx, d.Account, d.Request)}
		}, locks, err
	}
	order := approvals.Order{Account: d.Account, Resume: intent == render.Resume, Action: d.Request, Route: d.Route, Sent: arrived}
	locks, err = dc.approvals.PrepareOrder(ctx, &order, confirm)
	return func(tx *store.Tx) approvals.Ruling { return dc.approvals.Obey(tx, order) }, locks, err
}
