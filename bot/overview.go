package bot

import (
	"context"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// involvedDepth is how far back a person's own requests are looked through for open ones.
const involvedDepth = 50

// overview is what the Home tab and the slash command list for account.
func (in *Inbox) overview(tx *store.Tx, account identity.Account) render.Overview {
	directory, requests := in.cfg.Directory(), in.cfg.Approvals
	caller := directory.Identify(tx, account)
	if !caller.Known() {
		return render.Overview{Unlisted: in.unlisted(caller)}
	}
	page := approvals.Page{Limit: render.OverviewRows + 1} // one more shows that there are more
	o := render.Overview{
		Command: in.cfg.Command, Admin: directory.Holds(tx, caller, in.cfg.Admins()), Pauses: approvals.Pauses(tx),
		Waiting: requests.Waiting(tx, account, page), Grants: requests.Revocable(tx, account, page),
	}
	involved := requests.Involving(tx, account, approvals.Page{Limit: involvedDepth + 1})
	if len(involved) > involvedDepth {
		involved, o.Depth = involved[:involvedDepth], involvedDepth
	}
	for _, r := range involved {
		switch {
		case r.State.Settled():
			o.Outcomes = append(o.Outcomes, r)
		case slices.ContainsFunc(r.Requesters, caller.Person.Is):
			o.Asked = append(o.Asked, r)
		default:
			o.Approved = append(o.Approved, r)
		}
	}
	for _, action := range requests.Actions() {
		o.Actions = append(o.Actions, action.Name())
	}
	return o
}

func (in *Inbox) unlisted(caller identity.Caller) string {
	if caller.Deactivated {
		return "Your account is deactivated, so there is nothing to show."
	}
	return "Your account is not in Countersign's directory. " + in.cfg.Directory().Advice(caller.Account)
}

// whyUnseen does not tell a request that is missing from one that is somebody else's.
func (in *Inbox) whyUnseen(tx *store.Tx, account identity.Account) string {
	if caller := in.cfg.Directory().Identify(tx, account); !caller.Known() {
		return in.unlisted(caller)
	}
	return "No request that you took part in or may decide has that ID. If you gave only its end, give more of it."
}

// pressInOverview acts on a button of the Home tab, or of the slash command's answer. None
// of them approves: a list shows too little for that.
func (in *Inbox) pressInOverview(p press, intent render.Intent, subject string, at spot) task {
	account, atHome := p.decision.Account, at.Channel == ""
	route := "button"
	if p.at = at; atHome {
		route = "home"
	}
	return task{at.Channel, func(ctx context.Context, patient bool) error {
		if err := in.vet(ctx, account, true); err != nil && patient {
			return err
		}
		locks, err := []store.Lock{approvals.PauseLock}, error(nil)
		if intent == render.Review || intent == render.Revoke {
			if locks, err = in.requestLocks(ctx, subject); err != nil {
				return err
			}
		}
		var answer string
		err = in.once(ctx, p, locks, func(tx *store.Tx) {
			switch intent {
			case render.Review:
				answer = in.review(tx, account, subject)
			case render.Revoke:
				answer = in.cfg.Approvals.Decide(tx, approvals.Decision{Account: account, Request: subject, Choice: approvals.Revoke, Route: route}).Message
			default:
				answer = in.cfg.Approvals.Obey(tx, approvals.Order{Account: account, Resume: intent == render.Resume, Action: subject, Route: route}).Message
			}
			if !atHome {
				in.answer(tx, p, answer)
			}
		})
		if err == nil && atHome && answer != "" {
			in.homes.open(account, answer, in.store.Now())
		}
		return err
	}}
}

// PauseChanged is [approvals.Config.PauseChanged]: the admins hear of every pause and its end.
func (in *Inbox) PauseChanged(tx *store.Tx, news string) {
	alertJobs.Add(tx, store.Lane{Lock: approvals.PauseLock, Name: "alerts"}, alertJob{in.store.NewID(), in.cfg.Admins(), news})
	in.homes.changed(tx)
}
