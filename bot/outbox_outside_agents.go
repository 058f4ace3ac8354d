package bot

import (
	"context"
	"fmt"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/session"
	"github.com/countersign-dev/countersign/store"
)

var rootJobs = store.Queue[rootJob]("bot.root")

// A rootJob opens the thread of an outside agent's conversation, unless it is open.
type rootJob struct {
	Thread string `json:"thread"`
	Agent  string `json:"agent"`
	Owner  string `json:"owner"`
}

// openThread puts the root ahead of all else in the thread's lane. If Slack will not take
// it, the card fares no better and is undeliverable, and the next request tries again.
func openThread(tx *store.Tx, r approvals.Request, event approvals.Event) {
	if r.Outside != "" && event == approvals.OnProposal && session.PlaceOf(tx, r.Thread).Address == "" {
		rootJobs.Add(tx, deliveryLane(r.Thread), rootJob{r.Thread, r.Outside, first(r.Requesters).Name})
	}
}

func (o *Outbox) deliverRoot(ctx context.Context, job *store.Job, j rootJob) error {
	at, err := view(ctx, o.store, func(tx *store.Tx) location { return locationOf(tx, j.Thread) })
	if err != nil || at.Root != "" {
		return err
	}
	root := render.Notice(fmt.Sprintf(
		"The outside agent %s makes its requests in this thread. It works for %s, who counts as their requester. Nothing written here reaches it.", j.Agent, j.Owner))[0]
	if at.Root, err = o.threadPoster(job, j.Thread, at).post(ctx, j.Thread+".root", root); err != nil {
		return o.giveUp(ctx, job, "the start of a thread", j.Thread, err)
	}
	address, err := view(ctx, o.store, func(tx *store.Tx) string { return o.w.address(tx, at) })
	if err != nil {
		return err
	}
	return session.Anchor(ctx, o.store, session.Place{Thread: j.Thread, Address: address})
}
