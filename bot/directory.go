package bot

import (
	"context"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Events keep profiles current. This bounds how long a missed event matters.
	profileLife = time.Minute

	// Lookups are brief while Slack waits for our acknowledgement.
	lookupTimeout           = 700 * time.Millisecond
	backgroundLookupTimeout = 5 * time.Second
)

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

// refreshSender refreshes what the directory needs to know of an account before it is judged.
// It fails if Slack could not be asked and the answer matters: the account is unknown,
// or is deciding and was last seen in a group that cannot be read now.
func (ds *directorySync) refreshSender(ctx context.Context, account identity.Account, deciding bool) error {
	return ds.refreshAccount(ctx, account, deciding, false)
}

// confirmSender is the [approvals.Confirm] of a delivery from Slack.
func (ds *directorySync) confirmSender(canRetry bool) approvals.Confirm {
	return func(ctx context.Context, account identity.Account, _ []string) error {
		if err := ds.refreshSender(ctx, account, true); canRetry {
			return err
		}
		return nil
	}
}

// refreshAccount fails, if strict, whenever Slack could not be asked about the account.
func (ds *directorySync) refreshAccount(ctx context.Context, account identity.Account, deciding, strict bool) error {
	timeout := lookupTimeout
	if deadline, set := ctx.Deadline(); !set || time.Until(deadline) > backgroundLookupTimeout {
		timeout = backgroundLookupTimeout
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	profileAge := profileLife
	if deciding {
		profileAge = 0
	}
	_, err := ds.profiles.get(string(account), profileAge, func() (struct{}, error) { return struct{}{}, ds.readProfile(limited, account) })
	directory := ds.directory()
	// A stranger holds no role, so their clicks must not use up Slack's allowance for groups.
	known, failed := view(ctx, ds.store, func(tx *store.Tx) bool { return directory.Identify(tx, account).Known() })
	var groupErr error
	if deciding && known {
		groupErr = ds.groups.read(limited, directory.Groups())
	} else if known {
		groupErr = ds.groups.refreshIfOverdue(limited)
	}
	if err == nil && groupErr == nil {
		return failed
	}
	return ds.store.View(ctx, func(tx *store.Tx) error {
		caller := directory.Identify(tx, account)
		switch {
		case caller.Person.Name == "", strict && err != nil:
			return err
		case deciding && caller.Person.InAny(tx, directory.Groups()), len(directory.Roles(tx, caller)) == 0 && directory.Unread(tx, directory.Groups()):
			return groupErr
		}
		return nil // the delivery itself shows that the account is in use
	})
}

// refreshPerson refreshes each Slack account of the person behind account.
func (ds *directorySync) refreshPerson(ctx context.Context, account identity.Account, deciding bool) error {
	accounts, err := view(ctx, ds.store, func(tx *store.Tx) []identity.Account { return ds.directory().Behind(tx, account) })
	if err != nil {
		return err
	}
	for _, chat := range accounts {
		if err := ds.refreshAccount(ctx, chat, deciding, deciding); err != nil {
			return err
		}
	}
	return nil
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
