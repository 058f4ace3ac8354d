package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/internal/spell"
)

// A Standing words a request's state. It always says whether anything was applied.
type Standing struct {
	Icon, Headline, Detail string
}

// standingOf spends at most size on each list of names.
func standingOf(r approvals.Request, size int) Standing {
	const nothing = "Nothing was applied."
	var by, recorded, authority, formerly string
	if r.Closing != nil {
		by = " by " + joinWithin([]string{r.Closing.Person}, "", size)
	}
	if r.Closing != nil && !isPlan(r) { // a plan's is a no, which may have come too late
		recorded = "The outcome was unknown until recorded" + by + "."
	}
	// An approval that came to nothing is worded so that it cannot read as a success.
	if who := joinWithin(approverNames(r), ", ", size); r.Under != "" {
		grant := "the grant that " + who + " gave with request " + spell.Line(r.Under) + "."
		authority, formerly = "Allowed by "+grant, "It had been allowed by "+grant
	} else if len(r.Votes) > 0 {
		authority, formerly = "Approved by "+who+".", "It had been approved by "+who+"."
	} else if !r.Gated() && r.Rule > 0 {
		rule := fmt.Sprintf("rule %d, which needs no approval.", r.Rule)
		authority, formerly = "Allowed by "+rule, "It had been allowed by "+rule
	} else if !r.Gated() && len(r.Items) > 0 {
		authority = "Allowed by its steps' rules, which need no approval."
	}
	var applied string
	if len(r.Items) > 0 {
		applied = fmt.Sprintf("Steps applied: %d of %d.", len(plan(r.Items).where(isApplied)), r.Steps)
	}
	if isUndone(r) && isApplied(r) {
		return newStanding("↩", "Applied, and then undone.", applied, authority)
	}

	switch r.State {
	case approvals.Pending:
		return newStanding("⏳", "Waiting for approval.", progress(r), soFar(r))
	case approvals.Approved:
		if r.Held {
			return newStanding("⏸", "On hold.", authority, soFar(r))
		}
		if r.Scheduled {
			return newStanding("🕒", "Scheduled.", authority, soFar(r))
		}
		if r.HandsOver {
			return newStanding("🎫", "Waiting to be redeemed.", authority, "The outside agent has not taken the approval yet. It is checked again when it does.")
		}
		if isPlan(r) {
			return newStanding("🔄", "In progress.", authority, soFar(r))
		}
		return newStanding("🔄", "In progress.", authority, "Not yet confirmed as applied.")
	case approvals.Applied:
		return newStanding("✅", "Applied.", applied, authority, recorded)
	case approvals.Partial:
		return newStanding("⚠", "Partly applied.", applied, authority)
	case approvals.LeftOut:
		return newStanding("➖", "Left out"+by+".", nothing)
	case approvals.Skipped:
		return newStanding("⏭", "Skipped.", nothing)
	case approvals.Redeemed:
		return newStanding("📤", "Redeemed.", authority, "The outside agent took the signed approval. The server does not know whether the work was done.")
	case approvals.Denied:
		return newStanding("⛔", "Denied"+by+".", nothing)
	case approvals.Expired:
		return newStanding("⌛", "Expired.", nothing)
	case approvals.Cancelled:
		return newStanding("✋", "Cancelled"+by+".", nothing)
	case approvals.Undeliverable:
		return newStanding("📭", "Undeliverable.", "It could not be shown to its deciders.", nothing)
	case approvals.Refused:
		return newStanding("🚫", "Refused.", nothing, formerly)
	case approvals.Stale:
		return newStanding("🔁", "Stale.", nothing, formerly, "Ask again if it is still wanted.")
	case approvals.Failed:
		return newStanding("❌", "Failed.", nothing, formerly, recorded)
	}
	return newStanding("❓", "Outcome unknown.", "It may or may not have been applied.", authority,
		"A decider or an admin should check the back end and record what happened.")
}

// progress shows a first approver that their click counted. A vote that has since
// stopped counting could make it read as complete, and then it says nothing. Nor does it for a
// plan, whose votes may be for other steps than those that wait.
func progress(r approvals.Request) string {
	needed := approvalsNeeded(r)
	if isPlan(r) || len(r.Votes) == 0 || len(r.Votes) >= needed {
		return ""
	}
	return fmt.Sprintf("%d of %d so far.", len(r.Votes), needed)
}

func approvalsNeeded(r approvals.Request) (n int) {
	for _, need := range r.Needs {
		n += need.Count
	}
	return n
}

func newStanding(icon, headline string, sentences ...string) Standing {
	sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
	return Standing{icon, headline, strings.Join(sentences, " ")}
}

func (s Standing) entry() entry {
	return entry{line(plain(s.Icon+" "), bold(s.Headline), plain(strings.TrimRight(" "+s.Detail, " ")))}
}
