package bot

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/countersign-dev/countersign/identity"
	"github.com/countersign-dev/countersign/store"
)

const (
	// Events keep groups current. groupLife bounds how long a lost event matters to
	// anything but an approval, which has its groups read again. If a reading fails too,
	// someone who has just joined may be told for two minutes that they lack the role.
	groupLife = time.Minute
	// groupRetry spaces attempts in the background, to leave Slack's allowance to approvals.
	groupRetry = 10 * time.Second
	// maxReadEach is how many groups are worth a call each.
	maxReadEach = 3
	// maxUnlisted is how many groups that Slack's list leaves out are read in one round of
	// the background. It is half of a minute's allowance. The list may leave out the groups of
	// an Enterprise Grid organisation.
	maxUnlisted = 10
)

// A groupSync keeps the members of the user groups that fill roles in step with Slack.
type groupSync struct {
	w         *Workspace
	store     *store.Store
	directory func() *identity.Directory

	reading singleflight.Group
	// When all groups were last read, and last tried, in Unix milliseconds by the store's clock.
	readAt, triedAt atomic.Int64
	// unlistedTurn counts the background's readings of unlisted groups, so that they take turns.
	unlistedTurn atomic.Uint32
}

func (gs *groupSync) since(at *atomic.Int64) time.Duration {
	return gs.store.Now().Sub(time.UnixMilli(at.Load()))
}

// refreshInBackground starts a reading of all groups if one is due.
func (gs *groupSync) refreshInBackground(ctx context.Context) {
	if gs.since(&gs.readAt) >= groupLife && gs.since(&gs.triedAt) >= groupRetry {
		go func() { _ = gs.refreshShared(ctx) }() // it logs its failure
	}
}

// overdue reports whether the background has not kept up.
func (gs *groupSync) overdue() bool { return gs.since(&gs.readAt) >= 2*groupLife }

func (gs *groupSync) refreshIfOverdue(ctx context.Context) error {
	if !gs.overdue() {
		return nil
	}
	return gs.refreshShared(ctx)
}

// refreshShared waits, for as long as ctx lasts, for a reading that all callers share.
func (gs *groupSync) refreshShared(ctx context.Context) error {
	done := gs.reading.DoChan("", func() (any, error) { return nil, gs.refresh(context.WithoutCancel(ctx)) })
	select {
	case result := <-done:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// refresh reads all the groups that fill roles.
func (gs *groupSync) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, backgroundLookupTimeout)
	defer cancel()
	began := gs.store.Now().UnixMilli()
	gs.triedAt.Store(began)
	unlisted, err := gs.readListed(ctx, gs.directory().Groups())
	for i := 0; i < min(len(unlisted), maxUnlisted) && err == nil; i++ {
		err = gs.readEach(ctx, []string{unlisted[int(gs.unlistedTurn.Add(1))%len(unlisted)]})
	}
	if err != nil {
		gs.w.log.Warn("cannot read the user groups, so their last known members count until they lapse", "error", err)
		return err
	}
	gs.readAt.Store(began)
	return nil
}

// directoryChanged reads all groups, since some may be new. If that fails, they are overdue.
func (gs *groupSync) directoryChanged(ctx context.Context) {
	if gs.refresh(ctx) != nil {
		gs.readAt.Store(0)
	}
}

// read reads these groups now. Slack allows each of its two methods only about 20 calls a
// minute, so one stands in when the other is used up. That gives about 40 readings a minute,
// or 20 for more than maxReadEach groups. Past that, approvals wait.
func (gs *groupSync) read(ctx context.Context, ids []string) error {
	best, other := gs.readTogether, gs.readEach
	if len(ids) == 1 {
		best, other = other, best
	}
	err := best(ctx, ids)
	if errors.Is(err, errRateLimited) && len(ids) <= maxReadEach {
		err = other(ctx, ids)
	}
	return err
}

// readTogether takes one call, and one more for each group that Slack's list leaves out.
func (gs *groupSync) readTogether(ctx context.Context, ids []string) error {
	unlisted, err := gs.readListed(ctx, ids)
	if err != nil {
		return err
	}
	return gs.readEach(ctx, unlisted)
}

// readListed takes one call, however many groups there are, and returns those that it did not find.
func (gs *groupSync) readListed(ctx context.Context, ids []string) (unlisted []string, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	asked := gs.store.Now()
	all, err := gs.w.allGroups(ctx)
	if err != nil {
		return nil, err
	}
	listed := map[string][]identity.Account{}
	for _, id := range ids {
		if members, found := all[id]; found {
			listed[id] = members
		} else { // it may be the whole organisation's, on Enterprise Grid
			unlisted = append(unlisted, id)
		}
	}
	return unlisted, identity.SetGroups(ctx, gs.store, listed, asked)
}

// readEach takes a group to be empty only if Slack says that there is no such group.
func (gs *groupSync) readEach(ctx context.Context, ids []string) error {
	for _, id := range ids {
		asked := gs.store.Now()
		members, err := gs.w.groupMembers(ctx, id)
		if hasCode(err, "no_such_subteam") {
			gs.w.log.Error("Slack has no such user group, so it fills no role", "group", id)
		} else if err != nil {
			return err
		}
		if err := identity.SetGroups(ctx, gs.store, map[string][]identity.Account{id: accounts(members)}, asked); err != nil {
			return err
		}
	}
	return nil
}

// changed handles the event that a group's members have changed.
func (gs *groupSync) changed(id string, joined, left []identity.Account) (task, error) {
	if !slices.Contains(gs.directory().Groups(), id) {
		return task{}, ignored("the group fills no role")
	}
	return task{channel: id, run: func(ctx context.Context, canRetry bool) error {
		// Removals count at once, even if the group cannot be read just now.
		if err := identity.LeaveGroup(ctx, gs.store, id, left); err != nil {
			return err
		}
		err := gs.read(ctx, []string{id})
		if err != nil && len(joined) > 0 {
			gs.readAt.Store(0) // so that they are not told that they hold no role
		}
		if canRetry {
			return err
		}
		return nil // the background goes on trying
	}}, nil
}
