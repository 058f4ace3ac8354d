package bot

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

// Events keep profiles current. profileLife bounds how long a missed event matters.
const profileLife = time.Minute

// A directorySync keeps the directory's profiles in step with Slack, and has groups read
// when someone is about to be judged by them.
type directorySync struct {
	w         *Workspace
	store     *store.Store
	directory func() *identity.Directory
	groups    *groupSync
	search    *emailSearch

	profiles cache[struct{}] // accounts lately looked up
	closed   cache[bool]     // accounts that are deactivated, listed or not

	directMembers cache[[]identity.Account] // by channel
}

func (ds *directorySync) saveProfile(ctx context.Context, u user) error {
	ds.closed.put(u.ID, u.Deleted)
	return ds.directory().Learn(ctx, ds.store, ds.w.profileOf(u))
}

func (ds *directorySync) readProfile(ctx context.Context, account identity.Account) error {
	u, err := ds.w.userByID(ctx, string(account))
	if permanent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return ds.saveProfile(ctx, u)
}

// userChanged takes an event's word for anything but a reactivation: it may be the
// retry of one from before the account was closed.
func (ds *directorySync) userChanged(ctx context.Context, u user) error {
	account := identity.Account(u.ID)
	closed, err := view(ctx, ds.store, func(tx *store.Tx) bool { return ds.directory().Identify(tx, account).Deactivated })
	switch {
	case err != nil:
		return err
	case closed && !u.Deleted:
		return ds.readProfile(ctx, account)
	}
	return ds.saveProfile(ctx, u)
}

func (ds *directorySync) directoryChanged(ctx context.Context) error {
	ds.profiles.clear()
	err := ds.search.directoryChanged(ctx)
	ds.groups.directoryChanged(ctx)
	return err
}
