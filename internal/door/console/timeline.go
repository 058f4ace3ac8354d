package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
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

// closings word what someone did to leave a request in a state.
var closings = map[approvals.State]string{
	approvals.Denied: "denied %s", approvals.Cancelled: "cancelled %s", approvals.LeftOut: "left %s out",
	approvals.Applied: "recorded that %s was applied", approvals.Failed: "recorded that %s was not applied",
}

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
	steps := []timelineStep{proposal(r)}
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
		if v.Suggested {
			what = "suggested these values, and so approved them,"
		}
		steps = append(steps, voteStep(v, what, approvals.Applied))
	}
	if r.Escalation.Done {
		steps = append(steps, timelineStep{Time: r.Escalation.At, What: "Escalated to " + strings.Join(r.Escalation.To, " and ")})
	}
	// A plan is never closed by one word: it ends when its steps have.
	closed := r.Closing != nil && r.Steps == 0
	if closed {
		what := fmt.Sprintf(closings[r.State], "it")
		if r.Suggestion != nil {
			what += " and suggested a change"
		}
		steps = append(steps, voteStep(*r.Closing, what, r.State))
	}
	steps = append(steps, stepClosings(r)...)
	slices.SortStableFunc(steps, func(a, b timelineStep) int { return a.Time.Compare(b.Time) })
	if !closed {
		steps = append(steps, timelineStep{Time: r.Settled, What: strings.TrimSuffix(view.Standing.Headline, "."), Tone: r.State})
	}
	return steps
}

func proposal(r approvals.Request) timelineStep {
	if p := r.Prompt; p != nil && p.Choice == approvals.Undo {
		return timelineStep{Time: r.Created, Who: p.Person, What: "asked for it, to undo an earlier request"}
	} else if p != nil {
		return timelineStep{Time: r.Created, Who: p.Person, What: "asked for it, by accepting a suggested change"}
	}
	var requesters []string
	for _, p := range r.Requesters {
		requesters = append(requesters, p.Name)
	}
	return timelineStep{Time: r.Created, Who: strings.Join(requesters, ", "), What: "asked for it"}
}

// stepClosings has one entry for each decision that ended steps of a plan, however many.
func stepClosings(plan approvals.Request) (all []timelineStep) {
	for rest := slices.Concat(plan.Items...); len(rest) > 0; {
		first := rest[0]
		if first.Closing == nil {
			rest = rest[1:]
			continue
		}
		noun, numbers := "step", []int(nil)
		rest = slices.DeleteFunc(rest, func(s approvals.Request) bool {
			same := s.State == first.State && s.Closing != nil && s.Closing.Account == first.Closing.Account && s.Closing.Time.Equal(first.Closing.Time)
			if same && s.State == approvals.LeftOut {
				noun, numbers = "item", append(numbers, s.Step.Item)
			} else if same {
				numbers = append(numbers, s.Step.Number)
			}
			return same
		})
		what := spell.Ranges(noun, numbers, approvals.MaxSteps)
		if len(numbers) > 1 && (first.State == approvals.Applied || first.State == approvals.Failed) {
			what = "the transaction of " + what
		}
		all = append(all, voteStep(*first.Closing, fmt.Sprintf(closings[first.State], what), first.State))
	}
	return all
}
