package bot

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/countersign-dev/countersign/approvals"
	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Lookups are brief while Slack waits for our acknowledgement.
	lookupTimeout           = 700 * time.Millisecond
	backgroundLookupTimeout = 5 * time.Second
)

// A lookup says what must be asked of Slack before an account is judged.
type lookup struct {
	// deciding has the account read afresh, with these groups.
	deciding bool
	groups   []string
	// roles are those that the groups fill. They are nil if any role might matter.
	roles []string
}

// A lookupResult holds the failures that leave the answer in doubt.
type lookupResult struct {
	known                bool
	profileErr, groupErr error
}

// senderErr is for the sender of a delivery, which itself shows that their account is in use.
func (r lookupResult) senderErr() error {
	if r.known {
		return r.groupErr
	}
	return r.profileErr
}

// refreshSender comes before anything but a decision. It asks Slack only what is out of date.
func (ds *directorySync) refreshSender(ctx context.Context, account identity.Account) error {
	result, err := ds.lookUp(ctx, account, lookup{})
	return cmp.Or(err, result.senderErr())
}

// confirmSender is the [approvals.Confirm] of a delivery from Slack. Once canRetry is false,
// an account that Slack will not describe is nobody. A group is never taken on trust.
func (ds *directorySync) confirmSender(canRetry bool) approvals.Confirm {
	return func(ctx context.Context, account identity.Account, roles []string) error {
		result, err := ds.lookUp(ctx, account, lookup{deciding: true, groups: ds.directory().GroupsOf(roles), roles: roles})
		if !canRetry && (!result.known || roles == nil) {
			return err
		}
		return cmp.Or(err, result.senderErr())
	}
}

// refreshPerson looks up each Slack account of the person behind an account of another door.
func (ds *directorySync) refreshPerson(ctx context.Context, account identity.Account, l lookup) error {
	accounts, err := view(ctx, ds.store, func(tx *store.Tx) []identity.Account { return ds.directory().Behind(tx, account) })
	for _, chat := range accounts {
		result, err := ds.lookUp(ctx, chat, l)
		if l.deciding { // nothing else shows that the account is in use
			err = cmp.Or(err, result.profileErr)
		}
		if err = cmp.Or(err, result.senderErr()); err != nil {
			return err
		}
	}
	return err
}

// lookUp returns an error only if the store fails.
func (ds *directorySync) lookUp(ctx context.Context, account identity.Account, l lookup) (result lookupResult, err error) {
	timeout := lookupTimeout
	if deadline, set := ctx.Deadline(); !set || time.Until(deadline) > backgroundLookupTimeout {
		timeout = backgroundLookupTimeout
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	directory, profileAge := ds.directory(), profileLife
	if l.deciding {
		profileAge = 0
	}
	var profile sync.WaitGroup
	profile.Go(func() {
		_, result.profileErr = ds.profiles.get(string(account), profileAge, func() (struct{}, error) { return struct{}{}, ds.readProfile(limited, account) })
	})
	// A stranger holds no role, so their clicks must not use up Slack's allowance for groups.
	isKnown := func(tx *store.Tx) bool { return directory.Identify(tx, account).Known() }
	known, err := view(ctx, ds.store, isKnown)
	if err == nil && !known {
		profile.Wait()
		known, err = view(ctx, ds.store, isKnown)
	}
	var groupErr error
	if known && len(l.groups) > 0 {
		groupErr = ds.groups.read(limited, l.groups)
	} else if known && l.roles == nil {
		groupErr = ds.groups.refreshIfOverdue(limited)
	}
	profile.Wait()
	if result.known = known; groupErr == nil {
		return result, err
	}
	matters, failed := view(ctx, ds.store, func(tx *store.Tx) bool { return ds.dependsOnGroups(tx, directory.Identify(tx, account), l) })
	if matters {
		result.groupErr = groupErr
	}
	return result, errors.Join(err, failed)
}

// dependsOnGroups reports whether caller cannot be judged without the groups that were not read.
func (ds *directorySync) dependsOnGroups(tx *store.Tx, caller identity.Caller, l lookup) bool {
	directory := ds.directory()
	if caller.Person.InAny(tx, l.groups) {
		return true // they may have left
	}
	if l.roles == nil {
		return len(directory.Roles(tx, caller)) == 0 && directory.Unread(tx, directory.Groups())
	}
	// They may have joined.
	return !directory.Holds(tx, caller, l.roles) && (ds.groups.overdue() || directory.Unread(tx, l.groups))
}
