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

	profiles cache[struct{}] // accounts lately looked up
}

func (ds *directorySync) saveProfile(ctx context.Context, u user) error {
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

var peopleJobs = store.Queue[struct{}]("bot.people")

func (ds *directorySync) directoryChanged(ctx context.Context) error {
	ds.profiles.clear()
	err := peopleJobs.Submit(ctx, ds.store, store.Lane{Lock: "bot/people", Name: "lookups"}, struct{}{})
	ds.groups.directoryChanged(ctx)
	return err
}

func (ds *directorySync) findPeople(ctx context.Context, _ *store.Job, _ struct{}) error {
	emails, err := view(ctx, ds.store, ds.directory().Unpinned)
	if err != nil {
		return err
	}
	for _, email := range emails {
		u, err := ds.w.userByEmail(ctx, email)
		if hasCode(err, "missing_scope") {
			ds.w.log.Error("nobody can be found by e-mail until the app has the scope users:read.email")
			return nil
		} else if permanent(err) {
			continue // `doctor` lists these
		} else if err != nil {
			return err
		}
		if err := ds.saveProfile(ctx, u); err != nil {
			return err
		}
	}
	return nil
}
