package approvals

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// voteIsFresh is how long a vote itself shows that its account is in use.
	voteIsFresh = time.Minute
	// groupsAreFresh is how long the reading of groups that came with the last vote holds.
	groupsAreFresh = 5 * time.Second
)

// confirmApprovers comes before the second check, which trusts the directory: news that an
// account was closed, or left a group, may never have arrived.
func (s *Service) confirmApprovers(ctx context.Context, r record) error {
	roles := union(anySeat(r.Needs).Roles, s.cfg.Policy().Directory.ReaderRoles(r.Read.Labels))
	byGroup := len(s.cfg.Policy().Directory.GroupsOf(roles)) > 0
	for i, vote := range r.Votes {
		age := s.cfg.Store.Now().Sub(vote.Time)
		justApproved := i == len(r.Votes)-1 && r.Cause == hasBackEnd && r.Under == "" && age < groupsAreFresh
		var err error
		switch {
		case !vote.Suggested && (justApproved || !byGroup && age < voteIsFresh): // nobody was confirmed for a suggestion
		case !r.isStep():
			err = s.confirm(ctx, vote.Account, roles)
		case byGroup:
			err = s.confirmForPlan(ctx, r.Place.Plan, vote, roles, groupsAreFresh)
		default:
			err = s.confirmForPlan(ctx, r.Place.Plan, vote, roles, voteIsFresh)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
		}
	}
	return nil
}

func (s *Service) confirm(ctx context.Context, account identity.Account, roles []string) error {
	switch {
	case s.cfg.Confirm != nil:
		return s.cfg.Confirm(ctx, account, roles)
	case s.cfg.Vet != nil:
		return s.cfg.Vet(ctx, account)
	}
	return nil
}

// A checkResult is what the second check found.
type checkResult struct {
	// stop is empty if the write may go ahead.
	stop    cause
	reason  string
	changes []Change
	verdict verdict
	counted []Vote
}

// explain words a failed check for a request that is running, and so cannot make its move.
func (c checkResult) explain() string {
	m, _ := findMove(queued, c.stop)
	return cmp.Or(c.reason, m.reason)
}

// secondCheck judges r by the facts, the policy and the votes as they are at the write.
func (r record) secondCheck(tx *store.Tx, dir *identity.Directory, action *Action, shown, now Inputs) checkResult {
	v := action.judge(now, r.situation(tx, dir))
	shown.values.Facts = now.values.Respell(shown.values.Facts)
	result := checkResult{verdict: v, changes: action.changes(shown.values, now.values)}
	sameRule, hasCard := v.Place == r.Rule, r.gated()
	if v.needsApproval() { // otherwise r still needs the people that it was put to
		if !sameRule {
			r.Escalation = Escalation{}
		}
		r.setConditions(tx, dir, v)
	}
	var enough bool
	result.counted, enough = r.countVotes(tx, dir, r.Votes)
	switch {
	case v.Deny != "":
		result.stop, result.reason = ruleDenies, v.Deny
	case len(result.changes) > 0:
		result.stop = factsChanged
	case r.Under != "" && !r.stillCovered(tx, v):
		result.stop, result.reason = approvalLost, "The grant that covered it no longer does."
	case !r.Window.isOpen(tx.Now()) && v.needsApproval():
		result.stop, result.reason = approvalLost, "Its rule now lets it run only within a window, which is not open."
	case !enough && sameRule && hasCard:
		result.stop = quorumLost
	case !enough:
		result.stop, result.reason = approvalLost, fmt.Sprintf("It now needs %s, and the approvals that still count fall short of that.", describeNeeds(r.Needs))
	}
	return result
}

// stopBeforeWrite applies a second check that failed.
func (s *Service) stopBeforeWrite(tx *store.Tx, dir *identity.Directory, r *record, result checkResult) {
	if result.stop != quorumLost {
		r.Changes = result.changes
		s.move(tx, r, result.stop, result.reason)
		return
	}
	before := *r
	if result.verdict.Follows {
		r.Named = namedByExpression(result.verdict.Approve, result.verdict.Named)
	}
	s.recount(tx, dir, r, result.verdict)
	s.saveRejudged(tx, r, before)
}
