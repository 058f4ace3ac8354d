package console

import (
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/render"
)

// A moment is one step in a request's life. Who and Words are people's text.
type moment struct {
	Time       time.Time
	Who, What  string
	Route      string
	Words      string
	Tone       approvals.State
	AfterProof bool
}

var routeNames = map[string]string{route: "in the console", "api": "through the API"}

func voted(v approvals.Vote, what string, tone approvals.State) moment {
	where, elsewhere := routeNames[v.Route]
	if !elsewhere {
		where = "in Slack"
	}
	return moment{v.Time, v.Person, what, where, v.Reason, tone, !v.SignedIn.IsZero()}
}

// timeline is read off the request, so it shows a requester no more than the card does.
// Refused attempts are in the audit log.
func timeline(r approvals.Request, view render.View) []moment {
	var requesters []string
	for _, p := range r.Requesters {
		requesters = append(requesters, p.Name)
	}
	steps := []moment{{Time: r.Created, Who: strings.Join(requesters, ", "), What: "asked for it"}}
	for _, q := range r.Questions {
		steps = append(steps, voted(q, "put a question to the agent", ""))
	}
	for _, v := range r.Votes {
		what := "approved it"
		if r.Under != "" {
			what = "gave the grant that covers it"
		} else if v.Grants {
			what = "approved it and its grant"
		}
		steps = append(steps, voted(v, what, approvals.Applied))
	}
	if r.Escalation.Done {
		steps = append(steps, moment{Time: r.Escalation.At, What: "Escalated to " + strings.Join(r.Escalation.To, " and ")})
	}
	if r.Closing != nil {
		steps = append(steps, voted(*r.Closing, map[approvals.State]string{
			approvals.Denied: "denied it", approvals.Cancelled: "cancelled it",
			approvals.Applied: "recorded that it was applied", approvals.Failed: "recorded that it was not applied",
		}[r.State], r.State))
	}
	slices.SortStableFunc(steps, func(a, b moment) int { return a.Time.Compare(b.Time) })
	if r.Closing == nil {
		steps = append(steps, moment{Time: r.Settled, What: strings.TrimSuffix(view.Standing.Headline, "."), Tone: r.State})
	}
	return steps
}
