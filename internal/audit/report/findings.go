package report

import "fmt"

const (
	// minCards is the fewest cards, or decisions, that make a pattern.
	minCards = 10
	// quick is too short to have checked much.
	quick Seconds = 30
)

// A Kind is what a [Finding] is about.
type Kind string

// The kinds.
const (
	QuickApprovals Kind = "quick_approvals"
	MostOfTheLoad  Kind = "most_of_the_load"
)

// A Finding is a pattern that is worth a look. Without an Action, it is about all cards.
type Finding struct {
	Kind   Kind   `json:"kind"`
	Action string `json:"action,omitempty"`
	Rule   int    `json:"rule,omitzero"`
	Person string `json:"person,omitempty"`
	// Text holds those names as they are, so it has to be spelled out for display.
	Text string `json:"text"`
}

func (f Finding) place() string { return fmt.Sprintf("rule %d of %s", f.Rule, f.Action) }

func findInRule(action string, r Rule, approvers []Approver) (found []Finding) {
	if r.Former { // it has been changed already
		return nil
	}
	f := Finding{Action: action, Rule: r.Number}
	// A few slow cards are allowed for: someone was away, which says nothing of how they decide.
	if r.Time != nil && r.Time.Cards >= minCards && r.Time.P90 < quick && r.PartlyApproved+r.Denied+r.Expired == 0 {
		found = append(found, Finding{Kind: QuickApprovals, Action: action, Rule: r.Number, Text: fmt.Sprintf(
			"Cards under %s are always approved, %d of %d in under %d seconds. They may need no card, or a closer look.",
			f.place(), r.Time.Bands[0].Cards, r.Time.Cards, quick)})
	}
	return append(found, findLoad(approvers, f)...)
}

// findLoad completes f if one person made most of the decisions. Of two people who share the
// work, one nearly always has more than half, so it also takes twice as many as the next.
func findLoad(approvers []Approver, f Finding) []Finding {
	all := 0
	for _, a := range approvers {
		all += a.Decisions
	}
	if all < minCards {
		return nil
	}
	first := approvers[0]
	if 2*first.Decisions <= all || len(approvers) > 1 && first.Decisions < 2*approvers[1].Decisions {
		return nil
	}
	where := "on all cards"
	if f.Action != "" {
		where = "under " + f.place()
	}
	f.Kind, f.Person = MostOfTheLoad, first.Name
	f.Text = fmt.Sprintf("%s made %d of the %d decisions %s.", first.Name, first.Decisions, all, where)
	return []Finding{f}
}

// NoFindings is what to say if there are none.
func (r Report) NoFindings() string {
	if r.Total.Time == nil || r.Total.Time.Cards < minCards {
		return fmt.Sprintf("Too few cards have been decided to show a pattern. It takes %d.", minCards)
	}
	return "No rule is always approved within seconds, and nobody carries most of the load."
}
