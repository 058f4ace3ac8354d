package bot

import (
	"context"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/typed"
	"github.com/countersign-dev/countersign/store"
)

func decisionCommand(choice approvals.Choice, usage, help string) subcommand {
	var d typed.Decision
	return subcommand{
		verb: typed.Verb(choice), usage: usage, help: help, confirmsSender: true, isNo: choice.Stops(), readsFacts: choice.Proposes(),
		prepare: func(ctx context.Context, c invocation) (_ []store.Lock, err error) {
			d, err = typed.Read(ctx, c.store, c.approvals, approvals.Decision{Account: c.account, Request: c.subject, Choice: choice, Reason: c.text, Route: slashRoute})
			if err != nil {
				return nil, err
			}
			return c.approvals.PrepareDecision(ctx, &d.Decision, c.confirm)
		},
		rule: func(tx *store.Tx, c invocation) approvals.Ruling {
			ruling := d.Decide(tx, c.approvals)
			ruling.Message = answerTyped(tx, c.approvals, d.Decision, ruling, location{Channel: c.channel})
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
