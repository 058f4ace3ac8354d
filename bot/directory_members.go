package bot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// membersTimeout bounds the wait for Slack and its rate limits. The proposal is then refused.
	membersTimeout = 20 * time.Second
	// closedLife bounds how long a missed reactivation matters.
	closedLife = 10 * time.Minute
	// directLife can be long, since nobody ever joins a direct message.
	directLife = 24 * time.Hour
)

// members returns who can read a private conversation, and brings the directory up to date about
// them. Another app's bot is among them, since that app can read it too.
func (ds *directorySync) members(ctx context.Context, channel string) (members []identity.Account, isPrivate bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, membersTimeout)
	defer cancel()
	if members, isPrivate, err = ds.readPrivateMembers(ctx, channel); hasCode(err, "missing_scope") {
		return nil, false, fmt.Errorf("%w: %s", err, fixScopes)
	} else if err != nil || !isPrivate {
		return nil, false, err
	}
	if len(ds.directory().ReaderGroups()) > 0 {
		if err := ds.groups.refreshIfOverdue(ctx); err != nil {
			return nil, false, err
		}
	}
	members, err = ds.identifyMembers(ctx, members)
	return members, true, err
}

// readPrivateMembers asks Slack afresh, since labelled data is about to be shown to them.
func (ds *directorySync) readPrivateMembers(ctx context.Context, channel string) (members []identity.Account, isPrivate bool, err error) {
	if members, found := ds.directMembers.fresh(channel, directLife); found {
		return members, true, nil
	}
	if channel, err = view(ctx, ds.store, func(tx *store.Tx) string { return newestID(tx, channel) }); err != nil {
		return nil, false, err
	}
	info, err := ds.w.channelInfo(ctx, channel, ordinary)
	// Each organisation sets the privacy of a shared channel for itself, so it may be public in the other.
	if err != nil || !isPrivateChannel(info) || info.IsExtShared || info.IsPendingExtShared {
		return nil, false, err
	}
	members, err = ds.w.members(ctx, channel, ordinary)
	members = slices.DeleteFunc(members, func(a identity.Account) bool { return string(a) == ds.w.self })
	if err == nil && info.IsIM {
		ds.directMembers.put(channel, members)
	}
	return members, true, err
}

// identifyMembers looks up those whom the directory does not know: one may be listed by e-mail, or
// deactivated. It leaves out the rest of them once one is neither, since that settles the matter.
func (ds *directorySync) identifyMembers(ctx context.Context, all []identity.Account) (members []identity.Account, err error) {
	var unknown []identity.Account
	err = ds.store.View(ctx, func(tx *store.Tx) error {
		members, unknown = nil, nil
		for _, account := range all {
			if ds.directory().Identify(tx, account).Known() {
				members = append(members, account)
			} else if !ds.isClosed(account) {
				unknown = append(unknown, account)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, account := range unknown {
		if err := ds.readProfile(ctx, account); err != nil {
			return nil, err
		} else if ds.isClosed(account) {
			continue
		}
		members = append(members, account)
		if known, err := view(ctx, ds.store, func(tx *store.Tx) bool { return ds.directory().Identify(tx, account).Known() }); !known {
			return members, err
		}
	}
	return members, nil
}

func (ds *directorySync) isClosed(account identity.Account) bool {
	closed, _ := ds.closed.fresh(string(account), closedLife)
	return closed
}
