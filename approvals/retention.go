package approvals

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/store"
)

// errStillNeeded rolls back, so that a plan goes with all its steps or not at all.
var errStillNeeded = errors.New("the request is still needed")

// Forget deletes the requests that were settled before the given time, and returns how
// many. The audit log keeps its account of them, a once_per value stays used, and a
// budget keeps what is within its window.
//
// release is called for each, with the thread's lock held. It either deletes what other
// packages keep of the request, or returns false if they still need it.
func (s *Service) Forget(ctx context.Context, before time.Time, release func(*store.Tx, Request) bool) (forgotten int, err error) {
	err = requests.Pages(ctx, s.cfg.Store, store.FirstID(before), func(page []record) error {
		for _, r := range slices.DeleteFunc(slices.Clone(page), func(r record) bool { return !r.finishedBefore(before) }) {
			err := s.cfg.Store.Update(ctx, []store.Lock{r.Lock()}, func(tx *store.Tx) error {
				fresh, _ := requests.Get(tx, r.ID)
				if fresh.ID == "" || !fresh.finishedBefore(before) {
					return errStillNeeded
				}
				for _, r := range append(fresh.withSteps(tx).steps, &fresh) {
					if r.ResultDelivery.State == ResultSending || !release(tx, r.view()) {
						return errStillNeeded
					}
					r.forget(tx)
				}
				return nil
			})
			if err == nil {
				forgotten++
			} else if !errors.Is(err, errStillNeeded) {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return forgotten, err
	}
	return forgotten, s.forgetCharges(ctx, before)
}

// finishedBefore reports whether nobody can act on r any more, and nobody has since before.
func (r record) finishedBefore(before time.Time) bool {
	switch {
	case !r.State.Settled(), r.State == Unknown, r.Grant.live(), r.isStep(), !r.OfferUntil.IsZero():
		return false
	case (r.isPlan() || !r.RunAt.IsZero()) && !r.Settled.Before(before), r.State == Expired && !cmp.Or(r.Expires, r.Settled).Before(before), r.Closing != nil && !r.Closing.Time.Before(before):
		return false
	}
	return !slices.ContainsFunc(r.Votes, func(v Vote) bool { return !v.Time.Before(before) })
}

func (r record) forget(tx *store.Tx) {
	requests.Delete(tx, r)
	tails.Delete(tx, tail{r.ID, r.Thread})
	for _, s := range r.snapshots(tx) {
		snapshots.Delete(tx, s)
	}
	for _, list := range r.Listed {
		listings.Delete(tx, listing{list, r.ID, r.Thread})
	}
	if d, _ := denials.Get(tx, r.denial().Key()); d.Request == r.ID {
		denials.Delete(tx, d)
	}
	if t, found := tallies.Get(tx, r.Thread); found && t.Session == r.Session {
		tallies.Delete(tx, t)
	}
}

// forgetCharges drops what no later proposal has, because none was for the same total. A
// budget that is not configured just now may come back, so its charges stay.
func (s *Service) forgetCharges(ctx context.Context, before time.Time) error {
	policy, now := s.cfg.Policy(), s.cfg.Store.Now()
	spent := func(c charge) bool {
		a := policy.action(c.Action)
		return a != nil && !c.Applied.IsZero() && c.Applied.Before(before) &&
			slices.ContainsFunc(a.def.Budgets, func(b Budget) bool { return b.Name == c.Budget && now.Sub(c.Applied) >= b.Window })
	}
	// An applied charge that is still in this table is from format 1, and in no balance.
	if err := charges.Purge(ctx, s.cfg.Store, spent); err != nil {
		return err
	}
	return appliedCharges.Pages(ctx, s.cfg.Store, "", func(page []appliedCharge) error {
		page = filter(page, func(c appliedCharge) bool { return spent(c.charge) })
		return s.cfg.Store.Update(ctx, mapSlice(page, appliedCharge.Lock), func(tx *store.Tx) error {
			for _, c := range page {
				changeBalance(tx, c.charge, func(b *balance) { b.delete(tx, c.charge) })
			}
			return nil
		})
	})
}
