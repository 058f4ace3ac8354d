package console

import (
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

// A timelineStep is one step in a request's life. Who and Words are people's text.
type timelineStep struct {
	Time       time.Time
	Who, What  string
	Route      string
	Words      string
	Tone       approvals.State
	AfterProof bool
}

var routeNames = map[string]string{route: "in the console", "api": "through the API"}

func voteStep(v approvals.Vote, what string, tone approvals.State) timelineStep {
	where, elsewhere := routeNames[v.Route]
	if !elsewhere {
		where = "in Slack"
	}
	return timelineStep{v.Time, v.Person, what, where, v.Reason, tone, !v.SignedIn.IsZero()}
}

// timeline is read off the request, so it shows a requester no more than the card does.
// Refused attempts are in the audit log.
func timeline(r approvals.Request, view render.View) []timelineStep {
	var requesters []string
	for _, p := range r.Requesters {
		requesters = append(requesters, p.Name)
	}
	steps := []timelineStep{{Time: r.Created, Who: strings.Join(requesters, ", "), What: "asked for it"}}
	for _, q := range r.Questions {
		steps = append(steps, voteStep(q, "put a question to the agent", ""))
	}
	for _, v := range r.Votes {
		what := "approved it"
		if r.Under != "" {
			what = "gave the grant that covers it"
		} else if v.Grants {
			what = "approved it and its grant"
		}
		steps = append(steps, voteStep(v, what, approvals.Applied))
	}
	if r.Escalation.Done {
		steps = append(steps, timelineStep{Time: r.Escalation.At, What: "Escalated to " + strings.Join(r.Escalation.To, " and ")})
	}
	if r.Closing != nil {
		steps = append(steps, voteStep(*r.Closing, map[approvals.State]string{
			approvals.Denied: "denied it", approvals.Cancelled: "cancelled it",
			approvals.Applied: "recorded that it was applied", approvals.Failed: "recorded that it was not applied",
		}[r.State], r.State))
	}
	slices.SortStableFunc(steps, func(a, b timelineStep) int { return a.Time.Compare(b.Time) })
	if r.Closing == nil {
		steps = append(steps, timelineStep{Time: r.Settled, What: strings.TrimSuffix(view.Standing.Headline, "."), Tone: r.State})
	}
	return steps
}
