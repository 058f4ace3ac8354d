package approvals

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// A Case is a proposal that is only supposed.
type Case struct {
	Action    string
	Arguments json.RawMessage
	// Facts are as rules see them, after any select. One that is not here is read.
	Facts  map[string]json.RawMessage
	Origin Origin
	// Spent is added to the budgets, by name.
	Spent map[string]int64
	// Steps is for a plan, whose Action is [PlanAction] and whose Arguments are its JSON. It has
	// the Facts and the Spent of each step, in order.
	Steps []Case
}

// A Verdict is how a proposal fares.
type Verdict string

// The verdicts. All but the first two refuse it.
const (
	VerdictAllow   Verdict = "allow"
	VerdictApprove Verdict = "approve"
	VerdictDeny    Verdict = "deny"    // by a rule, or for want of one
	VerdictInvalid Verdict = "invalid" // it never came to the rules, as when the arguments do not fit
	VerdictError   Verdict = "error"   // an expression or the card failed
	VerdictBlocked Verdict = "blocked" // policy accepts it, but too few could approve, or a limit is reached
)

func (v Verdict) accepts() bool { return v == VerdictAllow || v == VerdictApprove }

// Rehearse takes a case the way of a real proposal, and returns the request that it
// would be, without an ID. It stores and runs nothing.
func (s *Service) Rehearse(ctx context.Context, c Case) (request Request, verdict Verdict, err error) {
	policy := s.cfg.Policy()
	if a := policy.action(c.Action); a != nil {
		for root, names := range map[string][]string{"facts": slices.Sorted(maps.Keys(c.Facts)), "budgets": slices.Sorted(maps.Keys(c.Spent))} {
			for _, name := range names {
				if err := a.compiled.CheckName(root, name); err != nil {
					return request, "", err
				}
			}
		}
	}
	var p *Proposal
	if c.Action == PlanAction && policy.action(c.Action) == nil {
		p, err = s.readAndPreparePlan(ctx, c, mapSlice(policy.Actions, (*Action).Name))
	} else {
		p, err = s.prepareUnder(ctx, policy, c)
	}
	if err != nil {
		return request, "", err
	}
	err = s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		var r record
		r, verdict = p.assess(tx, c.Origin)
		request = r.view()
		request.State = cmp.Or(map[Verdict]State{VerdictAllow: Approved, VerdictApprove: Pending}[verdict], Refused)
		return nil
	})
	return request, verdict, err
}
