package bot

import (
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// RequestChanged is the bot's part of [approvals.Config.Changed].
func (o *Outbox) RequestChanged(tx *store.Tx, r approvals.Request, event approvals.Event) {
	openThread(tx, r, event)
	j := requestJob{r.ID, r.Thread}
	if hasCard(tx, r, event) {
		if r.Steps > 0 {
			redrawPlan(tx, r, event)
		} else {
			redrawAll(tx, j)
		}
		if event == approvals.OnProposal {
			tx.Signal(newCardTopic(r.Thread))
		}
		indexOpenCard(tx, r)
	}
	o.tellFollowers(tx, r, event)
	if event == approvals.OnSettled && r.Offer == approvals.Accept {
		o.sendSuggestion(tx, r)
	}
	switch {
	case event == approvals.OnProposal && goesBeyondThread(r), event == approvals.OnReminder:
		placeJobs.At(tx, tx.Now(), placeJob{requestJob: j})
	case event == approvals.OnEscalation:
		placeJobs.At(tx, tx.Now(), placeJob{requestJob: j})
		o.notify(tx, r.Thread, "Request "+r.ID+" is still undecided, so it has been escalated: "+strings.Join(r.Escalation.To, " or ")+" may now decide it too.")
	case event == approvals.OnRejudged && len(r.NewDeciders) > 0:
		placeJobs.At(tx, tx.Now(), placeJob{j, r.NewDeciders})
	case event == approvals.OnQuestion:
		o.announceQuestion(tx, r)
	case event == approvals.OnSettled && needsNotice(r):
		o.announceOutcome(tx, r)
	}
	if !r.Gated() && (event == approvals.OnHold || event == approvals.OnProposal && r.Scheduled) {
		noticeJobs.Add(tx, deliveryLane(r.Thread), noticeJob{ID: o.store.NewID(), Thread: r.Thread, Request: r.ID, Waits: true})
	}
}

// hasCard is true of a request that was put to people. One that nobody had to approve gets a card
// when it needs buttons: to record an unknown outcome, or to undo it.
func hasCard(tx *store.Tx, r approvals.Request, event approvals.Event) bool {
	if r.Gated() || r.State == approvals.Unknown || r.Offer != "" {
		return true
	}
	// After its outcome, only an offer that is taken up or ends can change such a request.
	_, open := openCards.Get(tx, r.ID)
	return open || r.State.Settled() && (event == approvals.OnFollowUp || event == approvals.OnProgress)
}

// needsNotice is true where no card states the outcome of a write in full, and where
// the card's quiet redrawing might leave people believing that it went through.
func needsNotice(r approvals.Request) bool {
	switch {
	case !r.State.Settled():
		return false
	case !r.Gated() && r.Offer != "": // its card is new
		return render.PointsToOutcome(r)
	case !r.Gated():
		// A read goes unremarked, unless it was set aside, used a grant or was held, which gave it a deadline.
		return r.Writes || r.SetAside || r.Under != "" || !r.Expires.IsZero()
	}
	switch r.State {
	case approvals.Refused, approvals.Stale, approvals.Failed, approvals.Unknown, approvals.Undeliverable, approvals.Partial:
		return true
	case approvals.Expired: // someone approved it, and expects it to run when its time comes
		if len(r.Votes) > 0 && (r.Steps > 0 || r.Window != nil) {
			return true
		}
	}
	return render.PointsToOutcome(r)
}

// sendSuggestion gives each requester the card, with the difference and Accept. Slack tells
// nobody of an edit, and a requester need not be following the thread.
func (o *Outbox) sendSuggestion(tx *store.Tx, r approvals.Request) {
	c := cardOf(tx, requestJob{r.ID, r.Thread})
	linked := o.privacy.peek(c.Copies[0].At.Channel) == public
	for _, person := range r.Requesters[:min(len(r.Requesters), maxDirectCopies)] {
		if hasDirectMessages(person) {
			c.sendAfresh(tx, cardCopy{Person: person.Name, Account: person.Accounts[0], Own: true, Linked: linked})
		}
	}
}

// hasDirectMessages is false for a service, whose account is a bot's ID, and for a schedule, which has none.
func hasDirectMessages(requester identity.Person) bool {
	account := first(requester.Accounts)
	return account != "" && !strings.HasPrefix(string(account), "B")
}
