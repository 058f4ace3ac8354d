package approvals

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/countersign-dev/countersign/approvals/internal/jsonvalue"
	"github.com/countersign-dev/countersign/store"
)

// checkAgain is the second check: facts, policy and votes as they are at the write.
// It returns an *outcome if the write must not happen.
func (s *Service) checkAgain(ctx context.Context, policy *Policy, action *Action, r record, shown Inputs) (json.RawMessage, error) {
	now, err := action.readFacts(ctx, shown, nil)
	if err != nil {
		return nil, err
	}
	changes := action.changes(now.values.Respell(shown.values.Facts), now.values.Facts)
	return jsonvalue.Canonical(now.values.Facts), s.cfg.Store.View(ctx, func(tx *store.Tx) error {
		v := action.judge(now, r.situation(tx, policy.Directory))
		needs := v.needs(tx, policy.Directory)
		if v.Place == r.Rule {
			needs = r.Escalation.applyTo(needs)
		}
		switch {
		case v.Deny != "":
			return &outcome{State: Refused, Reason: v.Deny, Changes: changes}
		case len(changes) > 0:
			return &outcome{State: Stale, Reason: "The facts changed after this was proposed.", Changes: changes}
		case r.Under != "" && v.gated() && !r.stillCovered(tx, v):
			return &outcome{State: Stale, Reason: "The grant that covered it no longer does."}
		case !r.carried(tx, policy.Directory, needs, v.accepted(r.Votes)):
			return &outcome{State: Stale, Reason: fmt.Sprintf("It now needs %s, and the approvals that still count fall short of that.", describeNeeds(needs))}
		}
		return nil
	})
}

// effect prepares r for its Runner. Once the second check has passed, and just before
// the write, proceed has the last word.
func (s *Service) effect(policy *Policy, action *Action, r record, proceed func(context.Context) error) (Effect, error) {
	shown, err := r.inputs()
	return Effect{
		Request: r.ID, Action: r.Action, PolicyVersion: r.PolicyVersion, OnceKey: r.OnceKey,
		Inputs: shown, Facts: r.Facts,
		Requesters: names(r.Requesters), Approvers: r.approvers(),
		Sign: s.signer(r, action.bound(shown.values.Facts)),
		Check: func(ctx context.Context) (json.RawMessage, error) {
			facts, err := s.checkAgain(ctx, policy, action, r, shown)
			if err != nil {
				return nil, err
			}
			return facts, proceed(ctx)
		},
	}, err
}

func (r record) inputs() (in Inputs, err error) {
	if in.values.Args, err = jsonvalue.ParseObject(r.Arguments); err == nil {
		in.values.Facts, err = jsonvalue.ParseObject(r.Facts)
	}
	if err != nil {
		return in, fmt.Errorf("request %s is damaged: %w", r.ID, err)
	}
	return in, nil
}
