package bot

import (
	"context"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/internal/strangers"
	"github.com/countersign-dev/countersign/store"
)

// handleFrom is [handleOnce] for a press or a command whose sender may lack standing. fn reports
// whether it turned them away for that.
func (ds *directorySync) handleFrom(ctx context.Context, from sender, locks []store.Lock, fn func(*store.Tx, strangers.Treatment) (turnedAway bool)) error {
	record := pressRecord{from.digest, ds.store.Now()}
	return strangers.Update(ctx, ds.store, ds.directory(), from.account, append(locks, record.Lock()), func(tx *store.Tx, t strangers.Treatment) (bool, error) {
		return record.putIfNew(tx) && fn(tx, t), nil
	})
}

func (ds *directorySync) turnsAway(tx *store.Tx, account identity.Account, ruling approvals.Ruling) bool {
	return strangers.TurnsAway(tx, ds.directory(), account, ruling.Refusal)
}

func (ds *directorySync) isNobody(tx *store.Tx, account identity.Account) bool {
	return !ds.directory().Identify(tx, account).Known()
}

// confirmUnlessStranger is [directorySync.confirmSender], but an account that is nobody's and
// past its rate is looked up only when its profile is out of date.
func (ds *directorySync) confirmUnlessStranger(canRetry bool) approvals.Confirm {
	isStranger := func(ctx context.Context, account identity.Account) (bool, error) {
		return view(ctx, ds.store, func(tx *store.Tx) bool {
			caller := ds.directory().Identify(tx, account)
			return !caller.Known() && strangers.PastRate(tx, caller)
		})
	}
	return func(ctx context.Context, account identity.Account, roles []string) error {
		stranger, err := isStranger(ctx, account)
		if stranger {
			if err := ds.refreshSender(ctx, account); err != nil && canRetry {
				return err
			}
			stranger, err = isStranger(ctx, account)
		}
		if err != nil || stranger {
			return err
		}
		return ds.confirmSender(canRetry)(ctx, account, roles)
	}
}
