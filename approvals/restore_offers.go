package approvals

import (
	"context"
	"maps"
	"slices"

	"github.com/countersign-dev/countersign/store"
)

// endOffers ends each offer of Accept or Undo. It may have been taken up since the backup, and a
// suggester's approval would then count a second time.
func (re *restorer) endOffers(ctx context.Context) error {
	offering := map[string]bool{}
	err := requests.Pages(ctx, re.cfg.Store, "", func(page []record) error {
		for _, r := range page {
			switch {
			case r.OfferUntil.IsZero():
			case r.isStep():
				offering[r.Place.Plan] = true
			default:
				offering[r.ID] = true
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(offering)) {
		r, err := re.load(ctx, id)
		if err == nil {
			err = re.updateInAnyPhase(ctx, r, func(tx *store.Tx, r *record) {
				re.eachStep(tx, r, func(r *record) { re.endOffer(tx, r) })
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
