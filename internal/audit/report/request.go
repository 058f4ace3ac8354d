package report

import (
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A request follows the records of a request that is on a card, alone or as a step.
//
// No record says that a quorum was met, so that is worked out from the votes.
type request struct {
	card *card
	rule *rule
	// seats is how many approvals it needs, and mixed is set if they are of several kinds.
	seats int
	mixed bool
	// enoughVotes is about their number alone, which proves no approval if the seats are mixed.
	enoughVotes, approved bool
	deciders              []string
	// decided is when the last of them decided. It is zero if nobody had to look at the card.
	decided time.Time
	end     event.Name
}

func (q *request) setNeeds(r record) {
	q.seats, q.mixed = 0, len(r.Needs) > 1
	for _, need := range r.Needs {
		q.seats += need.Count
	}
}

func (q *request) follow(r record, rules ruleBook) {
	switch r.Event {
	case event.Decision:
		q.noteDecision(r)
	case event.Reminded, event.Escalated: // only a request that waits for votes gets these
		q.enoughVotes, q.approved = false, false
	case event.Reopened:
		q.enoughVotes, q.approved = false, false
		q.rejudge(r, rules)
	case event.Rejudged:
		q.rejudge(r, rules)
	case event.GrantGiven, event.Held, event.Scheduled, event.Running:
		q.approved = true
	case event.Applied, event.Redeemed, event.Failed:
		q.end, q.approved = r.Event, true
	case event.Unknown: // a restore also ends requests this way that nobody had approved
		q.end, q.approved = r.Event, q.approved || q.enoughVotes
	case event.Stale: // facts are compared only at the write
		q.end, q.approved = r.Event, q.approved || len(r.Changes) > 0
	case event.Denied, event.LeftOut:
		q.end, q.approved = r.Event, false
	case event.Expired, event.Cancelled, event.Undeliverable, event.Refused, event.Skipped:
		q.end = r.Event
	}
}

// rejudge moves the request to the rule under which people will decide it.
func (q *request) rejudge(r record, rules ruleBook) {
	q.setNeeds(r)
	if now := rules.use(r); now.asksForCard() && !q.approved {
		q.rule = now
	}
}

func (q *request) noteDecision(r record) {
	switch {
	case r.Choice.Approves():
		q.enoughVotes = len(withName(r.Approvers, r.Person)) >= q.seats
		q.approved = q.enoughVotes && !q.mixed
	case r.Choice != approvals.Deny && r.Choice != approvals.Suggest && r.Choice != approvals.LeaveOut:
		return
	}
	if r.CarriedFrom == "" { // or it was counted as the suggestion, on the earlier card
		q.deciders, q.decided = withName(q.deciders, r.Person), r.Time
	}
}

func withName(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// A card holds one request, or the steps of a plan.
type card struct {
	proposed time.Time
	requests []*request
}

func (c *card) ended() bool {
	return !slices.ContainsFunc(c.requests, func(q *request) bool { return q.end == "" })
}

// count adds one card that holds these requests, and reports whether people decided it.
// If they approved none, it ends as a plan does: like its most telling step.
func (o *Outcomes) count(requests []*request) (decided bool) {
	approved := 0
	for _, q := range requests {
		if q.approved {
			approved++
		}
	}
	some := func(ends ...event.Name) bool {
		return slices.ContainsFunc(requests, func(q *request) bool { return !q.approved && slices.Contains(ends, q.end) })
	}
	outcome := &o.Stale
	switch {
	case some(""):
		outcome = &o.Open
	case approved == len(requests):
		outcome = &o.Approved
	case approved > 0:
		outcome = &o.PartlyApproved
	case some(event.Denied):
		outcome = &o.Denied
	case some(event.Cancelled):
		outcome = &o.Cancelled
	case some(event.Undeliverable):
		outcome = &o.Undeliverable
	case some(event.Expired):
		outcome = &o.Expired
	case some(event.LeftOut) && !some(event.Stale, event.Refused, event.Unknown):
		outcome = &o.Denied
	}
	*outcome++
	return outcome == &o.Approved || outcome == &o.PartlyApproved || outcome == &o.Denied
}
