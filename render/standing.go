package render

import (
	"fmt"
	"slices"

	"github.com/countersign-dev/countersign/approvals"
)

// A standing words a request's state. It always says whether anything was applied.
type standing struct {
	icon, headline, detail string
}

// standingOf spends at most size on each list of names.
func standingOf(r approvals.Request, size int) standing {
	const nothing = "Nothing was applied."
	var by, recorded, authority, formerly string
	if r.Closing != nil {
		by = " by " + roll([]string{r.Closing.Person}, "", size)
		recorded = "The outcome was unknown until recorded" + by + "."
	}
	// An approval that came to nothing is worded so that it cannot read as a success.
	if len(r.Votes) > 0 {
		who := roll(voters(r), ", ", size)
		authority, formerly = "Approved by "+who+".", "It had been approved by "+who+"."
	} else if !r.Gated() && r.Rule > 0 {
		rule := fmt.Sprintf("rule %d, which needs no approval.", r.Rule)
		authority, formerly = "Allowed by "+rule, "It had been allowed by "+rule
	}

	switch r.State {
	case approvals.Pending:
		return stands("⏳", "Waiting for approval.", progress(r), "Nothing has been applied yet.")
	case approvals.Approved:
		return stands("🔄", "In progress.", authority, "Not yet confirmed as applied.")
	case approvals.Applied:
		return stands("✅", "Applied.", authority, recorded)
	case approvals.Denied:
		return stands("⛔", "Denied"+by+".", nothing)
	case approvals.Expired:
		return stands("⌛", "Expired.", nothing)
	case approvals.Cancelled:
		return stands("✋", "Cancelled"+by+".", nothing)
	case approvals.Undeliverable:
		return stands("📭", "Undeliverable.", "It could not be shown to those who decide.", nothing)
	case approvals.Refused:
		return stands("🚫", "Refused.", nothing, formerly)
	case approvals.Stale:
		return stands("🔁", "Stale.", nothing, formerly, "Ask again if it is still wanted.")
	case approvals.Failed:
		return stands("❌", "Failed.", nothing, formerly, recorded)
	}
	return stands("❓", "Outcome unknown.", "It may or may not have been applied.", authority,
		"A decider or an admin should check the target system and record what happened.")
}

// progress shows a first approver that their click counted. A vote that has since
// stopped counting could make it read as complete, and then it says nothing.
func progress(r approvals.Request) string {
	needed := 0
	for _, need := range r.Needs {
		needed += need.Count
	}
	if len(r.Votes) == 0 || len(r.Votes) >= needed {
		return ""
	}
	return fmt.Sprintf("%d of %d so far.", len(r.Votes), needed)
}

func stands(icon, headline string, sentences ...string) standing {
	s := standing{icon: icon, headline: headline}
	for _, sentence := range sentences {
		if sentence != "" {
			s.detail += " " + sentence
		}
	}
	return s
}

func (s standing) entry() entry {
	return entry{line(plain(s.icon+" "), bold(s.headline), plain(s.detail))}
}

// A detail is the result, one reason or one changed fact.
type detail struct {
	name  string
	drawn entry
}

// account is all that explains a request's state.
func account(r approvals.Request) []detail {
	var details []detail
	if len(r.Summary) > 0 {
		details = append(details, detail{"the result", field("Result", r.Summary...)})
	}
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

// divideAccount returns as much of the account as a card can hold whole, and the
// names of the rest.
func divideAccount(r approvals.Request) (shown entry, left []string) {
	room := accountSize
	for _, d := range account(r) {
		if size := d.drawn.size(); size <= room {
			shown, room = append(shown, d.drawn...), room-size
		} else {
			left = append(left, d.name)
		}
	}
	return shown, left
}

func briefAccount(r approvals.Request) entry {
	shown, left := divideAccount(r)
	if len(left) > 0 {
		shown = append(shown, line(italic("Too long for the card, and given whole in the notice of the outcome: "+roll(left, ", ", namesSize)+".")))
	}
	return shown
}

// PointsToOutcome reports whether r's card leaves a reason or a change to [Outcome],
// which must then be posted.
func PointsToOutcome(r approvals.Request) bool {
	_, left := divideAccount(r)
	return len(left) > 0
}
