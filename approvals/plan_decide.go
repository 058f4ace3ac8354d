package approvals

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/audit/event"
	"github.com/countersign-dev/countersign/store"
)

// stepsToVoteOn returns the steps of a plan on which caller's approval would count.
func (p *Policy) stepsToVoteOn(tx *store.Tx, caller identity.Caller, r record) []*record {
	return filter(r.withSteps(tx).steps, func(step *record) bool { return p.mayVote(tx, caller, *step) })
}

// stepsToStop returns the steps of a plan that a no is meant for, whether or not they have begun.
func (r record) stepsToStop(tx *store.Tx, d Decision) []*record {
	items, _ := readItemNumbers(d.Items, len(r.Items))
	return filter(r.withSteps(tx).steps, func(step *record) bool {
		return step.in(unsettled...) && (d.Choice != LeaveOut || slices.Contains(items, step.Place.Item))
	})
}

// readItemNumbers reads a list such as "2, 5-7" for a plan with so many items.
func readItemNumbers(text string, items int) (numbers []int, ok bool) {
	text = strings.NewReplacer("–", "-", "—", "-").Replace(text) // phones put in dashes
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || unicode.IsSpace(c) }) {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from) // what is no number is out of range
		last, _ := strconv.Atoi(to)
		if first < 1 || last < first || last > items {
			return nil, false
		}
		for n := first; n <= last; n++ {
			numbers = union(numbers, []int{n})
		}
	}
	return numbers, len(numbers) > 0
}

// approveSteps casts a vote on each step that its person may decide. Each is audited as a
// decision of its own, so that a step's records tell its whole story.
func (s *Service) approveSteps(tx *store.Tx, policy *Policy, r *record, vote Vote) string {
	steps := policy.stepsToVoteOn(tx, policy.Directory.Identify(tx, vote.Account), *r)
	for _, step := range steps {
		entry := step.decisionEntry(Approve, vote)
		entry.QuorumMet = new(step.meetsQuorumWith(tx, policy.Directory, vote))
		audit(tx, entry)
		s.addVote(tx, policy, step, vote)
	}
	r.replaceVote(vote)
	s.updatePlan(tx, r, OnVote)
	if left := len(filter(r.steps, inPhase(waiting))); left > 0 {
		return fmt.Sprintf(" Steps that still need someone else's approval: %d of %d.", left, len(r.steps))
	}
	return ""
}

// stopSteps ends the steps that a no is meant for. For one that is running the no is kept, in
// case nothing gets written.
func (s *Service) stopSteps(tx *store.Tx, policy *Policy, r *record, d Decision, vote Vote) string {
	rule, _ := d.Choice.ruleIn(r.phase())
	var begun []string
	for _, step := range r.stepsToStop(tx, d) {
		if step.in(running) {
			no := Decision{Account: d.Account, Choice: d.Choice, Reason: d.Reason, Route: d.Route}
			if no.Choice == LeaveOut {
				no.Choice = Deny
			}
			step.keepNo(tx, no)
			begun = append(begun, strconv.Itoa(step.Place.Number))
			continue
		}
		audit(tx, step.decisionEntry(d.Choice, vote))
		s.close(tx, policy, step, rule.causes, vote)
	}
	if d.Choice != LeaveOut || !slices.ContainsFunc(r.steps, isUnfinished) {
		r.Closing = &vote
	}
	s.updatePlan(tx, r, OnStepsStopped)
	if len(begun) > 0 {
		return " These steps had already begun, and can no longer be stopped: " + strings.Join(begun, ", ") + "."
	}
	return ""
}

func (r record) decisionEntry(choice Choice, vote Vote) auditEntry {
	entry := r.entry(event.Decision)
	entry.Person, entry.Account, entry.Route, entry.SignedIn = vote.Person, vote.Account, vote.Route, vote.SignedIn
	entry.Choice, entry.Reason = choice, vote.Reason
	return entry
}
