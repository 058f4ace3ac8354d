package bot

import (
	"context"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

var reviewJobs = store.Queue[reviewJob]("bot.review")

// A reviewJob sends one person a request that has no card, because nobody had to approve it.
type reviewJob struct {
	ID      string           `json:"id"`
	Request string           `json:"request"`
	Account identity.Account `json:"account"`
}

// A reviewSender sends the whole of a request to someone who asked to see it.
type reviewSender struct {
	w         *Workspace
	store     *store.Store
	approvals *approvals.Service
	directory func() *identity.Directory
	lists     *overviews
}

// send is for when no modal can show it. It puts a card at the foot of one person's direct messages, and returns what to tell
// them. It is a copy like any other, so it is whole, has every button and stays in step.
// tx must hold the request's locks.
func (rs *reviewSender) send(tx *store.Tx, account identity.Account, ref string) string {
	r, found := rs.approvals.Show(tx, account, ref)
	if !found {
		return rs.lists.whyNotShown(tx, account)
	}
	if c := cardOf(tx, requestJob{r.ID, r.Thread}); len(c.Copies[0].Posts) > 0 || hasCard(tx, r, "") {
		person := rs.directory().Identify(tx, account).Person
		c.sendAfresh(tx, cardCopy{
			Person: person.Name, Account: account, Own: slices.ContainsFunc(r.Requesters, person.Is), Linked: rs.lists.threads.isPublic(c.Copies[0].At),
		})
	} else {
		reviewJobs.At(tx, tx.Now(), reviewJob{rs.store.NewID(), r.ID, account})
	}
	return "The full text of request " + r.ID + " is being sent to your direct messages, under this app's Messages tab."
}

// sendAfresh posts a person's copy at the foot of their direct messages. If they have none, it is cp.
func (c *card) sendAfresh(tx *store.Tx, cp cardCopy) {
	i := slices.IndexFunc(c.Copies, func(old cardCopy) bool { return old.Account == cp.Account })
	if i < 0 {
		i, c.Copies = len(c.Copies), append(c.Copies, cp)
		cards.Put(tx, *c)
	}
	cardJobs.Add(tx, copyLane(c.requestJob, i), cardJob{requestJob: c.requestJob, Copy: i, Repost: true})
}

func (rs *reviewSender) deliver(ctx context.Context, job *store.Job, j reviewJob) error {
	r, _, err := rs.shownTo(ctx, j.Account, j.Request)
	if err != nil || r.ID == "" {
		return err
	}
	err = postDirect(ctx, rs.w, rs.store, job, j.Account, j.ID, render.Snapshot(r))
	if shouldGiveUp(ctx, job, err) {
		rs.w.log.Error("cannot send a request to someone who asked for it", "request", j.Request, "error", err)
		return nil
	}
	return err
}
