package report

import (
	"slices"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/audit/event"
)

// A request follows the records of a request that is on a card, alone or as a step.
type request struct {
	card *card
	rule *rule
	// seats is how many approvals it needs. It is zero if they are of several kinds.
	seats    int
	approved bool
	deciders []string
	// decided is when the last of them decided. It is zero if nobody had to look at the card.
	decided time.Time
	end     event.Name
}

func (q *request) follow(r record, rules ruleBook) {
	switch r.Event {
	case event.Decision:
		q.noteDecision(r)
	case event.Reopened:
		q.approved = false
		q.rejudge(r, rules)
	case event.Rejudged:
		q.rejudge(r, rules)
	// The first release did not record that a quorum was met, so what follows has to tell.
	case event.Reminded, event.Escalated:
		q.approved = false
	case event.GrantGiven, event.Held, event.Running:
		q.approved = true
	case event.Applied, event.Redeemed, event.Failed:
		q.end, q.approved = r.Event, true
	case event.Stale: // facts are compared only at the write
		q.end, q.approved = r.Event, q.approved || len(r.Changes) > 0
	case event.Denied, event.LeftOut:
		q.end, q.approved = r.Event, false
	case event.Expired, event.Cancelled, event.Undeliverable, event.Refused, event.Skipped, event.Unknown:
		q.end = r.Event
	}
}

// rejudge moves the request to the rule under which people will decide it.
func (q *request) rejudge(r record, rules ruleBook) {
	if now := rules.use(r); now.asksForCard() && !q.approved {
		q.rule = now
	}
}

func (q *request) noteDecision(r record) {
	switch {
	case r.QuorumMet != nil:
		q.approved = *r.QuorumMet
	case r.Choice.Approves(): // in the first release
		q.approved = q.seats > 0 && len(withName(r.Approvers, r.Person)) >= q.seats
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
