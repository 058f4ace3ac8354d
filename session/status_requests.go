package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/store"
)

// maxNamed bounds a list of names in an answer.
const maxNamed = 20

// statusOf says where an open request stands, and what it waits for.
func statusOf(tx *store.Tx, requests *approvals.Service, r approvals.Request) string {
	if r.Steps > 0 {
		r, _ = approvals.Get(tx, r.ID) // a list has no steps
	}
	steps := slices.Concat(r.Items...)
	state, detail := "running", "It can no longer be stopped."
	switch {
	case r.State == approvals.Pending:
		var names []string
		for _, person := range requests.Undecided(tx, r.ID) {
			names = append(names, person.Name)
		}
		state, detail = "pending", "Can still approve it: "+someOf(names)+"."
	case r.Held && r.Steps > 0:
		state, detail = "on hold", whyHeld(tx, steps...)
	case r.Held:
		state, detail = "on hold", "Nothing has been applied. "+whyHeld(tx, r)
	case r.Scheduled:
		state, detail = "scheduled", "It waits for its time, and can still be stopped."
		if !r.RunsAt.IsZero() {
			detail = "It waits until " + r.RunsAt.UTC().Format("2 Jan 2006 at 15:04 UTC") + ", and can still be stopped."
		}
	case r.Steps > 0:
		state, detail = "in progress", "Steps that have not begun can still be stopped."
	case r.Queued:
		state, detail = "queued", "It has not begun, and can still be stopped."
	case r.Redeemable():
		state, detail = "waiting to be redeemed", "The outside agent has not taken the approval yet."
	}
	if approvers := resultOf(r).Approvers; len(approvers) > 0 && r.Under == "" {
		detail = "Approved by " + someOf(approvers) + ". " + detail
	}
	return fmt.Sprintf("%s is %s: %s\n%s", r.ID, state, spell.Line(r.Card.Title), detail+progressOf(steps))
}

func whyHeld(tx *store.Tx, requests ...approvals.Request) string {
	why := "It waits until the roles of someone who said no are known."
	for _, p := range approvals.Pauses(tx) {
		if slices.ContainsFunc(requests, func(r approvals.Request) bool {
			return !r.State.Settled() && (p.Action == "" || p.Action == r.Action)
		}) {
			why = "It waits for an admin to resume " + p.Subject() + "."
		}
	}
	return why
}

// progressOf counts what has become of a plan's steps.
func progressOf(steps []approvals.Request) string {
	if len(steps) == 0 {
		return ""
	}
	var applied, ended int
	var unknown []string
	for _, step := range steps {
		switch {
		case step.State == approvals.Applied:
			applied++
		case step.State == approvals.Unknown:
			unknown = append(unknown, fmt.Sprintf("step %d (%s)", step.Step.Number, step.ID))
		case step.State.Settled():
			ended++
		}
	}
	text := fmt.Sprintf("\nSteps applied: %d of %d.", applied, len(steps))
	if ended > 0 {
		text += fmt.Sprintf(" Left out or ended without being applied: %d.", ended)
	}
	if len(unknown) > 0 {
		text += " Outcome unknown, until someone records it on the step's own card: " + someOf(unknown) + "."
	}
	return text
}

func someOf(names []string) string {
	switch more := len(names) - maxNamed; {
	case len(names) == 0:
		return "none just now"
	case more > 0:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), more)
	}
	return strings.Join(names, ", ")
}
