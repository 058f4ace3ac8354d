package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
)

// A standing words a request's state. It always says whether anything was applied.
type standing struct {
	icon, headline, detail string
}

// standingOf spends at most size on each list of names.
func standingOf(r approvals.Request, size int) standing {
	const nothing = "Nothing was applied."
	var by, authority string
	if r.Closing != nil {
		by = " by " + roll([]string{r.Closing.Person}, "", size)
	}
	if len(r.Votes) > 0 {
		authority = " Approved by " + roll(voters(r), ", ", size) + "."
	} else if !r.Gated() && r.Rule > 0 {
		authority = fmt.Sprintf(" Allowed by rule %d, which needs no approval.", r.Rule)
	}
	recorded := "The outcome was unknown until recorded" + by + "."

	switch r.State {
	case approvals.Pending:
		return standing{"⏳", "Waiting for approval.", "Nothing has been applied yet."}
	case approvals.Approved:
		return standing{"🔄", "In progress.", "Not yet confirmed as applied." + authority}
	case approvals.Applied:
		if r.Closing != nil {
			return standing{"✅", "Applied.", recorded + authority}
		}
		return standing{"✅", "Applied.", strings.TrimSpace(authority)}
	case approvals.Denied:
		return standing{"⛔", "Denied" + by + ".", nothing}
	case approvals.Expired:
		return standing{"⌛", "Expired.", nothing}
	case approvals.Cancelled:
		return standing{"✋", "Cancelled" + by + ".", nothing}
	case approvals.Undeliverable:
		return standing{"📭", "Undeliverable.", "It could not be shown to those who decide. " + nothing}
	case approvals.Refused:
		return standing{"🚫", "Refused by policy.", nothing + formerly(authority)}
	case approvals.Stale:
		return standing{"🔁", "Stale.", nothing + formerly(authority) + " Ask again if it is still wanted."}
	case approvals.Failed:
		if r.Closing != nil {
			return standing{"❌", "Failed.", nothing + " " + recorded + formerly(authority)}
		}
		return standing{"❌", "Failed.", nothing + formerly(authority)}
	}
	return standing{"❓", "Outcome unknown.", "It may or may not have been applied." + authority +
		" A decider or an admin should check the target system and record what happened."}
}

// formerly keeps an approval that came to nothing from reading as a success.
var formerly = strings.NewReplacer(" Approved by ", " It had been approved by ", " Allowed by rule ", " It had been allowed by rule ").Replace

func (s standing) entry() entry {
	return entry{line(plain(s.icon+" "), bold(s.headline), plain(strings.TrimRight(" "+s.detail, " ")))}
}

// A detail is one reason or one changed fact.
type detail struct {
	name  string
	drawn entry
}

// account is all that explains a request's state.
func account(r approvals.Request) []detail {
	var details []detail
	if r.Reason != "" {
		details = append(details, detail{"the cause", statement("Why", spellLine(r.Reason))})
	}
	votes := r.Votes
	if r.Closing != nil {
		votes = slices.Concat([]approvals.Vote{*r.Closing}, votes)
	}
	for _, v := range votes {
		if v.Reason != "" {
			details = append(details, detail{"the reason given by " + v.Person, field("Reason given by "+v.Person, data(v.Reason))})
		}
	}
	for _, c := range r.Changes {
		arrow := approvals.Span{Text: " → ", Author: approvals.FromOperator}
		details = append(details, detail{"the change to " + c.Name, field(c.Name+" changed", c.Old, arrow, c.New)})
	}
	return details
}

// briefAccount is as much of the account as a card can hold whole. It names the rest.
func briefAccount(r approvals.Request) (shown entry) {
	var left []string
	room := accountSize
	for _, d := range account(r) {
		if size := d.drawn.size(); size <= room {
			shown, room = append(shown, d.drawn...), room-size
		} else {
			left = append(left, d.name)
		}
	}
	if len(left) > 0 {
		shown = append(shown, line(italic("Too long for the card, and given whole in the notice of the outcome: "+roll(left, ", ", namesSize)+".")))
	}
	return shown
}
