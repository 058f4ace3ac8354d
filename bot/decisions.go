package bot

import (
	"context"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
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

func (dc *decisions) decide(ctx context.Context, p press, canRetry bool) error {
	if err := dc.people.refreshSender(ctx, p.decision.Account, true); err != nil && canRetry {
		return err
	}
	locks, err := requestLocks(ctx, dc.store, p.decision.Request)
	if err != nil {
		return err
	}
	return handleOnce(ctx, dc.store, p.digest, locks, func(tx *store.Tx) {
		switch ruling := dc.approvals.Decide(tx, p.decision); {
		case ruling.Refusal != "":
			p.answer(tx, dc.store, ruling.Message)
			redrawLost(tx, p.decision.Request)
		case p.decision.Choice == approvals.Ask:
			if !askedAt(tx, p.decision, p.at) {
				p.answer(tx, dc.store, ruling.Message+" I will write to you when it has.")
			}
		case !p.decision.Shown && p.at.Channel != "": // a list, unlike a card, is not redrawn
			p.answer(tx, dc.store, ruling.Message)
		}
	})
}

// pressInOverview acts on a button of the Home tab, or of the slash command's answer. None
// of them approves: a list shows too little for that.
func (dc *decisions) pressInOverview(p press, intent render.Intent, subject string, at location) task {
	account, atHome := p.decision.Account, at.Channel == ""
	route := "button"
	if p.at = at; atHome {
		route = "home"
	}
	return task{at.Channel, func(ctx context.Context, canRetry bool) error {
		if err := dc.people.refreshSender(ctx, account, true); err != nil && canRetry {
			return err
		}
		locks, err := []store.Lock{approvals.PauseLock}, error(nil)
		if intent == render.Review || intent == render.Revoke {
			if locks, err = requestLocks(ctx, dc.store, subject); err != nil {
				return err
			}
		}
		var answer string
		err = handleOnce(ctx, dc.store, p.digest, locks, func(tx *store.Tx) {
			switch intent {
			case render.Review:
				answer = dc.reviews.send(tx, account, subject)
			case render.Revoke:
				answer = dc.approvals.Decide(tx, approvals.Decision{Account: account, Request: subject, Choice: approvals.Revoke, Route: route}).Message
			default:
				answer = dc.approvals.Obey(tx, approvals.Order{Account: account, Resume: intent == render.Resume, Action: subject, Route: route}).Message
			}
			if !atHome {
				p.answer(tx, dc.store, answer)
			}
		})
		if err == nil && atHome && answer != "" {
			dc.viewers.open(account, answer, dc.store.Now())
		}
		return err
	}}
}

func requestLocks(ctx context.Context, s *store.Store, ref string) ([]store.Lock, error) {
	return view(ctx, s, func(tx *store.Tx) []store.Lock {
		locks, _ := approvals.Locks(tx, ref)
		return locks
	})
}

func decisionCommand(choice approvals.Choice, usage, help string) subcommand {
	return subcommand{
		verb: string(choice), usage: usage, help: help, decides: true,
		prepare: func(ctx context.Context, c invocation) ([]store.Lock, error) {
			if choice.Approves() {
				c.approvals.AwaitDelivery(ctx, c.subject)
			}
			return requestLocks(ctx, c.store, c.subject)
		},
		run: func(tx *store.Tx, c invocation) []render.Message {
			d := approvals.Decision{Account: c.account, Request: c.subject, Choice: choice, Reason: c.text, Route: slashRoute}
			return privateAnswer(c.approvals, c.approvals.Decide(tx, d).Message)
		},
	}
}

func pauseCommand(verb, help string) subcommand {
	return subcommand{
		verb: verb, usage: "all|ACTION [reason]", help: help, decides: true,
		prepare: func(context.Context, invocation) ([]store.Lock, error) { return []store.Lock{approvals.PauseLock}, nil },
		run: func(tx *store.Tx, c invocation) []render.Message {
			o := approvals.Order{Account: c.account, Resume: verb == "resume", Reason: c.text, Route: slashRoute}
			if !strings.EqualFold(c.subject, "all") {
				o.Action = c.subject
			}
			return render.Notice(c.approvals.Obey(tx, o).Message)
		},
	}
}
