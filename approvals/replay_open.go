package approvals

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/countersign-dev/countersign/approvals/replay"
	"github.com/countersign-dev/countersign/store"
)

var errOnlyTried = errors.New("the change was only tried")

// reviewOpen puts an open request in s's store, reviews it as a reload would, and rolls back.
func (rp *replayer) reviewOpen(ctx context.Context, s *Service, line []byte) error {
	var open openHistory
	if err := json.Unmarshal(line, &open); err != nil {
		return err
	}
	rp.summary.Open++
	locks := open.Request.locks()
	for _, d := range open.Definitions {
		locks = append(locks, d.Lock())
	}
	var after record
	err := s.cfg.Store.Update(ctx, locks, func(tx *store.Tx) error {
		for _, d := range open.Definitions {
			definitions.Put(tx, d)
		}
		for _, r := range append(open.Steps, &open.Request) {
			requests.Put(tx, *r)
		}
		after, _ = requests.Get(tx, open.Request.ID)
		s.rejudge(tx, rp.next, &after)
		after, _ = requests.Get(tx, open.Request.ID)
		after = after.withSteps(tx)
		return errOnlyTried
	})
	if !errors.Is(err, errOnlyTried) {
		return err
	}
	f := endedFinding(open.Request, after)
	for i, step := range open.Steps {
		if !step.State.Settled() && after.steps[i].State.Settled() {
			f.Steps = append(f.Steps, endedFinding(*step, *after.steps[i]))
		}
	}
	if f.Steps == nil && (open.Request.State.Settled() || !after.State.Settled()) {
		return nil
	}
	return rp.report(f)
}

func endedFinding(before, after record) replay.Finding {
	f := replay.Finding{
		Kind: replay.Ended, Request: before.ID, Time: before.Created, Action: before.Action,
		Was: replay.Outcome{State: string(before.view().State)}, WouldBe: replay.Outcome{State: string(after.view().State), Reason: after.Reason},
	}
	if before.isStep() {
		f.Step = before.Place.Number
	}
	return f
}
