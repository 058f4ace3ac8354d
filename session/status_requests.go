package session

import (
	"fmt"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
	"github.com/countersign-dev/countersign/store"
)

// maxNamed bounds a list of names in an answer.
const maxNamed = 20

// statusOf says where an open request stands, and what it waits for.
func statusOf(tx *store.Tx, requests *approvals.Service, r approvals.Request) string {
	state, detail := "running", "It can no longer be stopped."
	switch {
	case r.State == approvals.Pending:
		var names []string
		for _, person := range requests.Undecided(tx, r.ID) {
			names = append(names, person.Name)
		}
		state, detail = "pending", "Can still approve it: "+someOf(names)+"."
	case r.Held:
		state, detail = "on hold", "Nothing has been applied. It waits until the roles of someone who said no are known."
		for _, p := range approvals.Pauses(tx) {
			if p.Action == "" || p.Action == r.Action {
				detail = "Nothing has been applied. It waits for an admin to resume " + p.Subject() + "."
			}
		}
	case r.Queued:
		state, detail = "queued", "It has not begun, and can still be stopped."
	case r.Redeemable():
		state, detail = "waiting to be redeemed", "The outside agent has not taken the approval yet."
	}
	if approvers := resultOf(r).Approvers; len(approvers) > 0 && r.Under == "" {
		detail = "Approved by " + someOf(approvers) + ". " + detail
	}
	return fmt.Sprintf("%s is %s: %s\n%s", r.ID, state, spell.Line(r.Card.Title), detail)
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
