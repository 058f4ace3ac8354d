package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
	"github.com/countersign-dev/countersign/store"
)

// A shownPage is a request's own page, drawn from the past and with nothing to press.
type shownPage struct {
	requestPage
	Snapshots []approvals.Snapshot
	// Chosen is the index of the one that is drawn.
	Chosen int
	Now    render.Standing
}

// shown lets an auditor see a request as each of its deciders did.
func (v *visit) shown() error {
	var page shownPage
	var now, then approvals.Request
	var found bool
	if err := v.view(func(tx *store.Tx) {
		now, found = approvals.Get(tx, v.id())
		page.Snapshots = approvals.Snapshots(tx, v.id())
	}); err != nil {
		return err
	}
	chosen, err := strconv.Atoi(cmp.Or(v.r.URL.Query().Get("decision"), "0"))
	switch {
	case !found:
		return v.notStored()
	case now.Under != "":
		return problem{
			Status: http.StatusOK, Title: "Nobody was shown this request", Text: "A grant covered it. Its approvers saw the request with which they gave that grant.",
			Link: link{"See that request", requestPath(now.Under) + "/shown"},
		}
	case now.Step != nil:
		return v.redirect(requestPath(now.Step.Plan) + "/shown") // its deciders saw it there
	case !now.Gated():
		return problem{Status: http.StatusOK, Title: "Nobody was shown this request", Text: "A rule allowed it, so it had no card.", Link: link{"Open the request", requestPath(now.ID)}}
	case len(page.Snapshots) == 0 && slices.ContainsFunc(now.Votes, func(vote approvals.Vote) bool { return vote.Suggested }):
		return problem{
			Status: http.StatusOK, Title: "Nobody decided this request on its card", Text: "Its approval was carried over from a suggestion. That decider saw the earlier request, with the same facts, and chose these values.",
			Link: link{"See that request", requestPath(now.Prompt.Request) + "/shown"},
		}
	case err != nil, chosen < 0, chosen >= max(len(page.Snapshots), 1):
		return badInput("The parameter decision must be the number of one of this request's decisions, from 0.")
	case len(page.Snapshots) > 0:
		then = page.Snapshots[chosen].Request
	default:
		then = beforeAnyDecision(now)
	}
	page.requestPage, page.Chosen, page.Now = newRequestPage(then), chosen, render.ViewOf(now).Standing
	page.frame = v.frame("As shown: "+page.View.Title, "audit")
	return show(v, http.StatusOK, "shown", page)
}

// beforeAnyDecision is the nearest thing to a snapshot: the frozen card, with the request's last terms.
func beforeAnyDecision(r approvals.Request) approvals.Request {
	r.State, r.Votes, r.Questions, r.Closing, r.Settled = approvals.Pending, nil, nil, nil, time.Time{}
	r.Held, r.Queued, r.Scheduled, r.ActionChanged, r.SetAside = false, false, false, false, false
	r.Suggestion, r.Offer, r.OfferUntil, r.FollowUp, r.Undone = nil, "", time.Time{}, "", false
	r.Reason, r.Changes, r.Result, r.Summary = "", nil, nil, nil
	if g := r.Grant; g != nil {
		r.Grant = &approvals.Grant{Resource: g.Resource, For: g.For, Times: g.Times}
	}
	var items [][]approvals.Request
	for _, item := range r.Items {
		var steps []approvals.Request
		for _, step := range item {
			steps = append(steps, beforeAnyDecision(step))
		}
		items = append(items, steps)
	}
	r.Items = items
	return r
}

// Did words the decision that a snapshot was taken for.
func (shownPage) Did(s approvals.Snapshot) string {
	switch {
	case s.Choice.Approves():
		return "approved"
	case s.Choice == approvals.LeaveOut:
		return "left items out"
	case s.Choice == approvals.Suggest:
		return "suggested a change"
	}
	return "denied"
}

// notStored is for an auditor, from whom no request is hidden.
func (v *visit) notStored() problem {
	if v.id() == "" {
		return noSuchRequest
	}
	return problem{
		Status: http.StatusNotFound, Title: "That request is not stored", Link: link{"Look for its records", Root + "audit?request=" + v.id()},
		Text: "Either retention has deleted it, or there never was one with that ID. The card of a deleted request cannot be drawn again. " +
			"The audit log still has its arguments, its facts, the definition of its action and who decided it.",
	}
}
