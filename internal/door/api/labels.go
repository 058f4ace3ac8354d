package api

import (
	"encoding/json"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

// forOwner gives an agent no more of a labelled request than its owner may read now.
func (c *call) forOwner(tx *store.Tx, e session.Errand) session.Errand {
	if !c.ownerReads(tx, e.Labels) {
		e.Request = withheld(e.Request)
	}
	return e
}

func (c *call) ownerReads(tx *store.Tx, labels []string) bool {
	return len(labels) == 0 || slices.ContainsFunc(c.cfg.Directory().Accounts(tx, c.token.Owner.Name), func(account identity.Account) bool {
		return c.cfg.Approvals.Reads(tx, account, labels)
	})
}

// withheld keeps only how r stands, so that whoever made it can still stop it and does not repeat it.
func withheld(r approvals.Request) approvals.Request {
	bare := approvals.Request{
		ID: r.ID, Thread: r.Thread, Action: r.Action, State: r.State, Created: r.Created, Expires: r.Expires, Labels: r.Labels,
		Requesters: r.Requesters, Outside: r.Outside, Writes: r.Writes, HandsOver: r.HandsOver, UndoOf: r.UndoOf,
		Scheduled: r.Scheduled, RunsAt: r.RunsAt, Steps: r.Steps, Step: r.Step, Arguments: json.RawMessage("{}"),
		Reason: "Its details are withheld. They are only for the readers of its label, and this token's owner is not one now.",
	}
	for _, item := range r.Items {
		var steps []approvals.Request
		for _, step := range item {
			steps = append(steps, withheld(step))
		}
		bare.Items = append(bare.Items, steps)
	}
	return bare
}
