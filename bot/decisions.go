package bot

import (
	"context"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// decisions passes the choices that people make with buttons and forms to approvals. Those
// made by slash command are at the end of this file, and typed ones go through sessions.
type decisions struct {
	store     *store.Store
	approvals *approvals.Service
	people    *directorySync
	reviews   *reviewSender
	viewers   *viewers
}

func (dc *decisions) pressOnCard(p press) task {
	return task{channel: p.at.Channel, sender: p.sender(), isNo: p.decision.Choice.Stops(), run: func(ctx context.Context, canRetry bool) error {
		d := p.decision
		locks, err := dc.approvals.PrepareDecision(ctx, &d, dc.people.confirmUnlessStranger(canRetry))
		if err != nil {
			return err
		}
		return dc.people.handleFrom(ctx, p.sender(), locks, func(tx *store.Tx, treatment strangers.Treatment) bool {
			if d.Shown && p.view == "" && treatment != strangers.Brief {
				notePress(tx, d.Request, p.at)
			}
			ruling := dc.approvals.Decide(tx, d)
			switch {
			case treatment == strangers.Brief:
			case ruling.Refusal != "":
				p.answer(tx, dc.store, treatment.Notice(ruling.Message))
				redrawAfterRefusal(tx, d.Request)
			case p.view != "":
				p.answer(tx, dc.store, ruling.Message)
				if r, _ := approvals.Get(tx, d.Request); d.Choice.Approves() {
					follow(tx, r, follower{Account: d.Account, View: p.view})
				}
			case d.Choice == approvals.Ask:
				if !askedAt(tx, d, p.at) {
					p.answer(tx, dc.store, ruling.Message+" I will write to you when it has.")
				}
			case !d.Shown && p.at.Channel != "": // a list, unlike a card, is not redrawn
				p.answer(tx, dc.store, ruling.Message)
			}
			return dc.people.turnsAway(tx, d.Account, ruling)
		})
	}}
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

func decisionCommand(choice approvals.Choice, usage, help string) subcommand {
	var d approvals.Decision
	return subcommand{
		verb: string(choice), usage: usage, help: help, confirmsSender: true, isNo: choice.Stops(),
		prepare: func(ctx context.Context, c invocation) ([]store.Lock, error) {
			d = approvals.Decision{Account: c.account, Request: c.subject, Choice: choice, Reason: c.text, Typed: true, Route: slashRoute}
			return c.approvals.PrepareDecision(ctx, &d, c.confirm)
		},
		rule: func(tx *store.Tx, c invocation) approvals.Ruling {
			ruling := c.approvals.Decide(tx, d)
			ruling.Message = answerTyped(tx, c.approvals, d, ruling, location{Channel: c.channel})
			return ruling
		},
	}
}

func pauseCommand(verb, help string) subcommand {
	var o approvals.Order
	return subcommand{
		verb: verb, usage: "all|ACTION [reason]", help: help, confirmsSender: true, isNo: verb == "pause",
		prepare: func(ctx context.Context, c invocation) ([]store.Lock, error) {
			o = approvals.Order{Account: c.account, Resume: verb == "resume", Reason: c.text, Route: slashRoute, Sent: c.arrived}
			if !strings.EqualFold(c.subject, "all") {
				o.Action = c.subject
			}
			return c.approvals.PrepareOrder(ctx, &o, c.confirm)
		},
		rule: func(tx *store.Tx, c invocation) approvals.Ruling { return c.approvals.Obey(tx, o) },
	}
}
