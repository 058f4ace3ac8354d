package approvals

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/store"
)

var grantChecks = store.Queue[requestJob]("approvals.grant")

func (r record) watchGrant(tx *store.Tx) {
	next := slices.MinFunc([]time.Time{tx.Now().Add(grantWatch), r.Grant.Until}, time.Time.Compare)
	grantChecks.At(tx, next, requestJob{r.ID})
}

func (s *Service) checkGrant(ctx context.Context, job *store.Job, j requestJob) error {
	giver, err := s.load(ctx, j.Request)
	if err != nil || !giver.Grant.view().Live() {
		return err
	}
	return s.review(ctx, giver, func(tx *store.Tx) {
		giver.watchGrant(tx)
		job.Finish(tx)
	})
}

// ReviewGrants ends the grants that the current policy no longer supports. Call it on
// each change of configuration, so that undoing the change does not bring them back.
func (s *Service) ReviewGrants(ctx context.Context) error {
	var givers []record
	err := s.cfg.Store.View(ctx, func(tx *store.Tx) error { givers = listed(tx, allGrants, "", 0); return nil })
	for _, giver := range givers {
		if err == nil {
			err = s.review(ctx, giver, func(*store.Tx) {})
		}
	}
	return err
}

// review ends a grant that has lapsed, and calls survives for one that has not.
func (s *Service) review(ctx context.Context, giver record, survives func(*store.Tx)) error {
	policy := s.cfg.Policy()
	return s.cfg.Store.Update(ctx, []store.Lock{giver.Lock()}, func(tx *store.Tx) error {
		fresh, _ := requests.Get(tx, giver.ID)
		if !fresh.Grant.view().Live() {
			return nil
		}
		if why := fresh.lapse(tx, policy); why != "" {
			s.endGrant(tx, fresh, why, Vote{})
		} else {
			survives(tx)
		}
		return nil
	})
}
